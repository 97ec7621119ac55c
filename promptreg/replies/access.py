"""Where a request really goes, and which key may go with it."""

import os
import re
from dataclasses import field, replace
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from promptreg.parsing.reader import join
from promptreg.reasons import Code
from promptreg.records import read_only
from promptreg.replies import gateways
from promptreg.replies.providers import PROVIDERS
from promptreg.snapshot.repository import Repository

# Only for these does a variable's name stand for exactly one host.
_PLAIN_HOST = re.compile(r"[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*")
_CA_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


@read_only
class Route:
    url: str
    key_variable: str
    key: str = field(default="", repr=False)
    rerouted: bool = False
    # Why no call can be made.
    problem: str = ""
    # The user's own OpenAI organisation, project and custom headers may go along.
    is_openai: bool = False
    code: Code = Code.CALL_FAILED
    # For a provider's own API: where the key goes if it is no bearer token, and further headers.
    key_header: str = ""
    headers: tuple[tuple[str, str], ...] = ()
    additions: gateways.Additions = field(default_factory=gateways.Additions)
    # The certificates to trust instead of the system's.
    ca_file: str = ""
    ca_folder: str = ""

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @property
    def credentials(self) -> list[str]:
        """What must not be stored. Other values, like an API's version, may be part of a reply."""
        return [self.key, *self.additions.spellings(only_credentials=True)]

    def without_secrets(self, problem: str) -> str:
        """Some servers quote the key, a header or the query in their complaint."""
        for secret in sorted((self.key, *self.additions.spellings()), key=len, reverse=True):
            if len(secret) > 3:
                problem = problem.replace(secret, "[key]" if secret == self.key else "[hidden]")
        return problem


def host_variable(url: str, holding: str = "KEY") -> str:
    host = urlsplit(url).hostname or ""
    if not _PLAIN_HOST.fullmatch(host):
        return ""
    return f"PROMPTREG_{holding}_" + host.upper().replace(".", "_").replace("-", "__")


def storage_folder(repository: Repository) -> Path:
    moved = os.environ.get("PROMPTREG_CACHE_DIR")
    return Path(moved).expanduser().absolute() if moved else repository.common_dir / "promptreg"


def offline_by_environment() -> bool:
    return os.environ.get("PROMPTREG_OFFLINE", "").lower() not in ("", "0", "false", "no")


class Access:
    def __init__(self, repository: Repository, project_folder: str) -> None:
        self._repository = repository
        self._env_files = list(dict.fromkeys((".env", join(project_folder, ".env"))))
        self._passed_over = ""
        self._routes: dict[str, Route] = {}

    @cached_property
    def variables(self) -> dict[str, str]:
        """The environment, over what the untracked .env files set."""
        variables: dict[str, str | None] = {}
        for path in self._env_files:
            file = self._repository.root / path
            if not file.is_file():
                continue
            # A committed .env could point OPENAI_BASE_URL at someone who wants the key.
            if self._repository.is_tracked(path):
                self._passed_over = f" {path} is not read, because git tracks it."
                continue
            from dotenv import dotenv_values

            with file.open(encoding="utf-8-sig", errors="replace") as stream:
                written = dotenv_values(stream=stream, interpolate=False)
            for name in _CA_VARIABLES:
                if ca_path := written.get(name):
                    written[name] = str(file.parent / os.path.expanduser(ca_path))
            variables |= written
        return {
            name: value.strip()
            for name, value in (*variables.items(), *os.environ.items())
            if value
        }

    def route(self, endpoint: str) -> Route:
        if endpoint not in self._routes:
            route = self._find_route(endpoint)
            self._routes[endpoint] = route if route.problem else self._with_host_settings(route)
        return self._routes[endpoint]

    def _with_host_settings(self, route: Route) -> Route:
        variables = self.variables
        try:
            headers = gateways.openai_headers(variables) if route.is_openai else ()
            headers += gateways.read_headers(variables, host_variable(route.url, "HEADERS"))
            query = gateways.read_query(variables, host_variable(route.url, "QUERY"))
        except gateways.BadVariable as error:
            return replace(route, problem=str(error))
        ca_file, ca_folder = (variables.get(name, "") for name in _CA_VARIABLES)
        additions = gateways.Additions(headers, query)
        return replace(route, additions=additions, ca_file=ca_file, ca_folder=ca_folder)

    def _find_route(self, endpoint: str) -> Route:
        variables = self.variables
        provider = PROVIDERS.get(endpoint)
        if provider is None:
            name = host_variable(endpoint)
            key = variables.get(name, "")
            return Route(endpoint, name, key, problem=_malformed(name, key))
        url = variables.get(provider.url_variable, provider.url).rstrip("/")
        if endpoint == "azure" and url and not url.endswith("/openai/v1"):
            url = url.removesuffix("/openai") + "/openai/v1"
        names = (provider.key_variable, provider.other_key_variable)
        name = next(filter(variables.get, names), provider.key_variable)
        key = variables.get(name, "")
        rerouted = bool(provider.url) and url != provider.url
        missing_key = "" if key or rerouted else provider.key_variable
        unset = missing_key if url else provider.url_variable
        if unset:
            problem = f"{unset} is not set. Export it, or put it in an untracked .env file."
            problem += self._passed_over
        elif not re.fullmatch(r"https?://[\w.:@%-]+(/\S*)?|https?://\[[0-9a-f:]+\]\S*", url):
            problem = f"{provider.url_variable} is not an http or https address."
        else:
            problem = _malformed(name, key)
        code = Code.KEY_MISSING if unset else Code.CALL_FAILED
        return Route(url, name, key, rerouted, problem, endpoint == "openai", code)


def _malformed(variable: str, key: str) -> str:
    if key.isascii() and key.isprintable():
        return ""
    return f"{variable} holds a character that no key has. Copy the key again."

"""Where a request really goes, and which key may go with it."""

import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from promptreg.parsing.reader import join
from promptreg.reasons import Code
from promptreg.replies.providers import PROVIDERS
from promptreg.snapshot.repository import Repository

# Only for these does a variable's name stand for exactly one host.
_PLAIN_HOST = re.compile(r"[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*")


@dataclass(frozen=True)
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

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]


def host_variable(url: str) -> str:
    host = urlsplit(url).hostname or ""
    if not _PLAIN_HOST.fullmatch(host):
        return ""
    return "PROMPTREG_KEY_" + host.upper().replace(".", "_").replace("-", "__")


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
                variables |= dotenv_values(stream=stream, interpolate=False)
        return {
            name: value.strip()
            for name, value in (*variables.items(), *os.environ.items())
            if value
        }

    def route(self, endpoint: str) -> Route:
        if endpoint not in self._routes:
            self._routes[endpoint] = self._find_route(endpoint)
        return self._routes[endpoint]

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
        key = variables.get(provider.key_variable) or variables.get(provider.other_key_variable, "")
        rerouted = bool(provider.url) and url != provider.url
        unset = (
            provider.url_variable if not url else "" if key or rerouted else provider.key_variable
        )
        if unset:
            problem = f"{unset} is not set. Export it, or put it in an untracked .env file."
            problem += self._passed_over
        elif not re.fullmatch(r"https?://[\w.:@%-]+(/\S*)?|https?://\[[0-9a-f:]+\]\S*", url):
            problem = f"{provider.url_variable} is not an http or https address."
        else:
            problem = _malformed(provider.key_variable, key)
        code = Code.KEY_MISSING if unset else Code.CALL_FAILED
        return Route(url, provider.key_variable, key, rerouted, problem, endpoint == "openai", code)


def _malformed(variable: str, key: str) -> str:
    if key.isascii() and key.isprintable():
        return ""
    return f"{variable} holds a character that no key has. Copy the key again."

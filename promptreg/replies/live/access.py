"""Where a request really goes, and which key may go with it."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from dataclasses import field, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit

from promptreg.frozen import frozen
from promptreg.reasons import Code
from promptreg.replies.live import gateways
from promptreg.replies.live.secret_files import is_env_file, read_env_file, untracked_secrets
from promptreg.replies.providers import PROVIDERS
from promptreg.replies.reply import Reply
from promptreg.replies.request import Relay, Request
from promptreg.replies.secrets import HIDDEN, KEY, Secrets, is_ordinary, is_provider_key, secrets_in
from promptreg.snapshot.repository import Repository

# Only for these does a variable's name stand for exactly one host.
_PLAIN_HOST = re.compile(r"[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*")
_CA_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR")


@frozen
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
    # For a provider's own API: where the key goes if it is no bearer token.
    key_header: str = ""
    additions: gateways.Additions = field(default_factory=gateways.Additions)
    # The certificates to trust instead of the system's.
    ca_file: str = ""
    ca_folder: str = ""
    # The user's secrets, apart from those that this route sends.
    secrets: Secrets = field(default=Secrets({}), repr=False, compare=False)

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def for_application(self, relay: Relay) -> "Route":
        url, passed = self.url.removesuffix(relay.compatibility_path), relay.passed
        url = re.sub(r"/v\d\w*$", passed.version, url) if passed.version else url
        own = {each: HIDDEN for each in passed.credentials if not is_ordinary(each)}
        secrets = Secrets({**own, **self.secrets.stand_ins}) if own else self.secrets
        key = self.key or passed.key
        return replace(self, url=url, key=key, key_header=relay.key_header, secrets=secrets)

    def problem_without_secrets(self, problem: str) -> str:
        """Hides even a short key, header or query, which some servers quote in their complaint."""
        return str(self._secrets(self.additions.spellings(), shortest=4).hide(problem))

    def reply_without_secrets(self, request: Request, reply: Reply) -> Reply:
        """Hides a reply's secrets, but none that the project's own files put into the request."""
        secrets = self._not_for_replies
        arguments = (call.arguments for call in (*reply.tool_calls, *reply.built_in_calls))
        if not secrets.found_in("\n".join((reply.text, reply.refusal, reply.payload, *arguments))):
            return reply
        secrets = secrets.without_those_in(json.dumps(request.messages, default=str))
        return Reply.from_fields(secrets.hide(reply.to_fields()) | reply.tokens.fields)

    @cached_property
    def _not_for_replies(self) -> Secrets:
        """Returns what to hide in a reply: not an API's version, nor a key like "placeholder"."""
        return self._secrets(self.additions.spellings(only_credentials=True), shortest=12)

    def _secrets(self, additions: Iterable[str], shortest: int) -> Secrets:
        sent = dict.fromkeys(additions, HIDDEN) | {self.key: KEY}
        sent = {value: stand_in for value, stand_in in sent.items() if len(value) >= shortest}
        return Secrets({**self.secrets.stand_ins, **sent})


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
    def __init__(
        self, repository: Repository, project_folder: str, *, has_apps: bool = False
    ) -> None:
        self._has_apps = has_apps
        self._repository = repository
        self._folders = list(dict.fromkeys(("", project_folder)))
        self._passed_over = ""
        self._routes: dict[str, Route] = {}

    @cached_property
    def _untracked_env_files(self) -> dict[Path, dict[str, str]]:
        """Maps each one to what it sets. A later one wins, and the main work tree's come first.

        `.env.local` and its like are read only for secrets.
        """
        repository, files = self._repository, {}
        trees = dict.fromkeys((repository.main_tree, repository.root))
        for tree, folder in product(trees, self._folders):
            for file in (tree / folder).glob(".env*"):
                path = file.relative_to(tree).as_posix()
                if not (is_env_file(path) and file.is_file()):
                    continue
                # A committed .env could point OPENAI_BASE_URL at someone who wants the key.
                if not repository.is_tracked(path, tree):
                    with suppress(OSError) if file.name != ".env" else nullcontext():
                        files[file] = read_env_file(file.read_bytes())
                elif file.name == ".env":
                    self._passed_over = f" {path} is not read, because git tracks it."
        return files

    @cached_property
    def variables(self) -> dict[str, str]:
        """Returns the environment, over what the untracked .env files set."""
        variables: dict[str, str] = {}
        for file, written in self._untracked_env_files.items():
            if file.name == ".env":
                variables |= written
                for name in filter(written.get, _CA_VARIABLES):
                    variables[name] = str(file.parent / os.path.expanduser(written[name]))
        return {
            name: value.strip()
            for name, value in (*variables.items(), *os.environ.items())
            if value
        }

    @cached_property
    def secrets(self) -> Secrets:
        """Returns the secrets in the environment, .env files, and what an application may read."""
        sets = (*self._untracked_env_files.values(), os.environ)
        # In order, so that a value with two names has the same stand-in everywhere.
        variables = sorted(
            ((name, value.strip()) for each in sets for name, value in each.items()),
            key=lambda variable: (is_provider_key(variable[0]), variable),
        )
        found = dict(untracked_secrets(self._repository) if self._has_apps else ())
        return Secrets(found | dict(pair for each in variables for pair in secrets_in(*each)))

    @cached_property
    def keys(self) -> dict[str, str]:
        """Returns each key that promptreg is set up to send, with its variable."""
        keys: dict[str, str] = {}
        for name in filter(is_provider_key, self.variables):
            values: Iterable[str] = [self.variables[name]]
            with suppress(gateways.BadVariable):
                if "_HEADERS" in name:
                    headers = gateways.read_headers(self.variables, name)
                    values = gateways.Additions(headers).spellings(only_credentials=True)
                elif "_QUERY_" in name:
                    query = gateways.read_query(self.variables, name)
                    values = gateways.Additions((), query).spellings(only_credentials=True)
            keys |= dict.fromkeys(values, name)
        return keys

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
        return replace(
            route, additions=additions, ca_file=ca_file, ca_folder=ca_folder, secrets=self.secrets
        )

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

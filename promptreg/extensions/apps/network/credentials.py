"""Tells a credential from the rest of a request, and keeps it out of keys and stored answers."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from promptreg.replies.live.access import host_variable
from promptreg.replies.providers import PROVIDERS
from promptreg.replies.secrets import HIDDEN, Secrets, is_ordinary, secrets_in

DUMMY_KEY = "promptreg-dummy-key"
# What an application is given in place of a credential in an answer. A cookie that no login set
# is no part of a key, since a client gathers those from case to case.
STAND_IN = re.compile(r"promptreg-(?:hidden|cookie)-[0-9]{12}")
_AZURE = r"(.*\.)?(azure\.(com|us|cn)|microsoft\.com|windows\.net)"
# The variables whose keys an application does not get, and the hosts to which each may go.
KEY_HOSTS = {
    **{
        each.key_variable: re.escape(urlsplit(each.url).netloc)
        for each in PROVIDERS.values()
        if each.key_variable
    },
    "GOOGLE_GENERATIVE_AI_API_KEY": r"generativelanguage\.googleapis\.com",
    "GOOGLE_API_KEY": r".*\.googleapis\.com",
    **dict.fromkeys(("AZURE_OPENAI_API_KEY", "AZURE_API_KEY", "AZURE_OPENAI_AD_TOKEN"), _AZURE),
    "ANTHROPIC_FOUNDRY_API_KEY": _AZURE,
    "AI_GATEWAY_API_KEY": r"ai-gateway\.vercel\.sh",
    "AWS_BEARER_TOKEN_BEDROCK": r"bedrock[\w-]*\.[\w-]+\.(amazonaws\.com|api\.aws)",
    "CO_API_KEY": r"api\.cohere\.(com|ai)",
}
_HEADER = re.compile(
    r"(^|[-_])(auth\w*|\w*apikey|key|\w*token|secret|pass\w*|cookie|sig(nature)?|jwt|credentials?"
    r"|hmac|appid)([-_]|$)"
)
# Of a field or a parameter. A bare `key`, `token` or `signature` may as well name a record.
_FIELD = (
    r"(?:[\w.-]*?(?:(?:api|access|consumer|private|secret|subscription)[-_]?key(?:[-_]?id)?"
    r"|(?:api|access|auth|bearer|csrf|refresh|security|session)[-_]?token"
    r"|secret|passw(?:or)?d|jwt)|id_?token|(?:client_)?assertion|authorization"
    r"|(?:x-amz-|x-goog-|oauth_)(?:signature|credential))"
)
_DIGEST = re.compile(r"(?i)(sig|signature|hmac)=([\da-f]{32,}|[\w+/-]{26,}=+)")
_IN_ANSWER = re.compile(
    rf"""(?ix) (?: "(?P<json> {_FIELD}|token )" \s*:\s* " | <(?P<xml> {_FIELD} )>
    | (?:^|[?&\#]) (?P<form> {_FIELD}|token|sig|signature )= )
    (?P<value> (?: [^\s"'&<\\] | \\/ ){{8,}}+ ) (?= ["'&<\\] | \s*$ )
    | \b (?P<jwt> eyJ[\w-]{{8,}} \. eyJ[\w-]+ \. [\w-]+ )"""
)
# Such a variable goes with a secret, and a clone lacks it too.
_ACCOUNT = re.compile(r"(?i).*(client|tenant|account|app|application)_s?id")
# These change between runs or machines, or belong to the connection, and never change an answer.
_INCIDENTAL = re.compile(
    r"(accept|content)-(encoding|length)|connection|keep-alive|transfer-encoding|te|expect|host|age"
    r"|proxy-.*|sec-.*|x-stainless-.*|x-fern-.*|amz-sdk-.*|x-b3-.*|b3|baggage|cf-.*|alt-svc|via"
    r"|openai-(organization|project)|x-goog-(api-client|user-project)|x-amz-content-sha256"
    r"|.*(user-?agent|trace|span-?id|(request|correlation|invocation)-?id|idempotency).*"
    r"|.*(nonce|timeout|timestamp|timing|ratelimit|rate-limit).*|(x-.*-)?date|expires|report-to"
)
# What a program writes for a variable that is not set.
_UNSET = ("", "None", "null", "undefined")
_SCHEMES = ("bearer", "basic", "token", "digest", "bot", "apikey", "key")
_SIGNED = re.compile(r"(?i)x-(amz|goog)-date|oauth_(nonce|timestamp)")


def is_credential(header: str) -> bool:
    return bool(_HEADER.search(header))


def is_incidental(header: str) -> bool:
    return bool(_INCIDENTAL.fullmatch(header))


def key_for(url: str, variables: Mapping[str, str]) -> str:
    """Returns the user's key that may go to this address in place of the dummy, if there is one."""
    host, origin = urlsplit(url).hostname or "", "/".join(url.split("/")[:3])
    named = (variables.get(each, "") for each in ("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"))
    is_azure = any(f"{each}/".startswith(f"{origin}/") for each in named)
    names = [host_variable(origin)] + [
        name
        for name, hosts in KEY_HOSTS.items()
        if (origin.startswith("https:") and re.fullmatch(hosts, host))
        or (is_azure and hosts == _AZURE)
    ]
    return next(filter(None, map(variables.get, names)), "")


class Credentials:
    """What one case must not store."""

    def __init__(
        self, secrets: Secrets, env: Mapping[str, str], variables: Mapping[str, str], stated: str
    ) -> None:
        """A real secret counts as its variable's value under `env`, which is what a clone sends."""
        given = {name: variables.get(name, "") for name in env}
        real = {
            value: env[name]
            for name, value in given.items()
            if not (is_ordinary(value) or value == env[name] or value in stated)
            if any(secrets_in(name, value))
            or is_credential(name.lower())
            or _ACCOUNT.fullmatch(name)
        }
        dummies = set(env.values())
        kept = {value: each for value, each in secrets.stand_ins.items() if value not in dummies}
        self.secrets = Secrets(kept | real) if env else secrets
        self._dummies, self._stated = dummies | {DUMMY_KEY}, stated
        # Where a credential goes, a variable's value is one, whatever the variable is called.
        self._given = set(filter(None, given.values()))
        self._given |= {each for each in variables.values() if not is_ordinary(each)}
        # With no `env`, that is what a clone sends in place of a key.
        self._unset = _UNSET if env else ()

    def keyed(self, value: Any, found: list[str], name: str = "") -> Any:
        """Returns JSON with no credential in it. Those known by their names go to `found`."""
        if isinstance(value, dict):
            return {each: self.keyed(item, found, each) for each, item in value.items()}
        if isinstance(value, list):
            return [self.keyed(item, found, name) for item in value]
        hidden = self.secrets.hide(value)
        if not isinstance(value, str) or " " in hidden or self.tells_who(value):
            return hidden
        is_known = self._is_known(value)
        is_named = re.fullmatch(_FIELD, name, re.IGNORECASE) or _DIGEST.fullmatch(f"{name}={value}")
        if is_named or (is_known and is_credential(name.lower())):
            found.append(value)
            return "" if value in self._unset else HIDDEN
        return hidden

    def _is_known(self, value: str) -> bool:
        return value in self._dummies or value in self._given or self.secrets.hide(value) != value

    def schemes(self, headers: Mapping[str, str]) -> dict[str, str]:
        """Says which headers have a credential, and in what scheme. A server needs both right."""
        found: dict[str, str] = {}
        for name, value in headers.items():
            scheme, _, token = value.partition(" ") if name == "authorization" else ("", "", value)
            if name == "cookie":  # most of which a client gathers from case to case
                found |= {name: ""} if any(map(self._is_known, _parts(value))) else {}
            elif is_credential(name) and not is_incidental(name):
                scheme = scheme.lower() if scheme.lower() in _SCHEMES else ""
                found[name] = "unset" if (token if scheme else value) in self._unset else scheme
        return found

    def tells_who(self, value: str) -> bool:
        """Whether the case or a recorded answer gave it. It is no secret, and may pick a user."""
        is_stated = f'"{value}"' in self._stated and value not in ("", *self._dummies)
        return is_stated or bool(STAND_IN.fullmatch(value) and "hidden" in value)

    def keyed_query(self, query: str, found: list[str]) -> list[list[str]]:
        pairs = parse_qsl(query, keep_blank_values=True, errors="backslashreplace")
        kept = ((name, value) for name, value in pairs if not _SIGNED.fullmatch(name))
        return [[self.secrets.hide(name), self.keyed(value, found, name)] for name, value in kept]

    def keyed_headers(self, headers: Mapping[str, str], found: list[str]) -> dict[str, str]:
        keyed = {}
        for name, value in headers.items():
            if is_credential(name):
                found += _parts(value)
                value = " ".join(filter(self.tells_who, _parts(value)))
            if value and not is_incidental(name):
                keyed[name] = self.secrets.hide(value)
        return keyed


def _parts(value: str) -> Iterator[str]:
    """Yields a token without its "Bearer", and each cookie without its name."""
    for part in value.split(";"):
        yield re.sub(r"^\s*(\S+ +|[\w.-]+=(?=[^=]))?", "", part)


class Hider:
    """Replaces the credentials in one answer by stand-ins that are the same in every run."""

    def __init__(self, key: str, sent: Collection[str], secrets: Secrets, path: str = "") -> None:
        self._key, self._secrets = key, secrets
        self.is_login = bool(
            re.search("(?i)token(?!iz)|log.?in|sign.?in|auth(?!ors?\\b)|session", path)
        )
        self._counts: Counter[str] = Counter()
        # By credential.
        self.stand_ins: dict[str, str] = {}
        for value in (each for each in sent if not is_ordinary(each)):
            self.stand_in("sent", value)

    def stand_in(self, name: str, value: str, kind: str = "hidden") -> str:
        if value not in self.stand_ins:
            self._counts[name] += 1
            digest = hashlib.sha256(f"{self._key} {name} {self._counts[name]}".encode()).digest()
            self.stand_ins[value] = f"promptreg-{kind}-{int.from_bytes(digest) % 10**12:012}"
        return self.stand_ins[value]

    def hide(self, text: str) -> str:
        for found in _IN_ANSWER.finditer(text):
            value = (found["value"] or found["jwt"]).replace("\\/", "/")
            is_data = found["json"] == "token" and not self.is_login
            if not (is_ordinary(value) or is_data):
                self.stand_in(found["json"] or found["form"] or found["xml"] or "jwt", value)
        long = {value: each for value, each in self.stand_ins.items() if not is_ordinary(value)}
        escaped = {value.replace("/", "\\/"): each for value, each in long.items()}
        return str(self._secrets.hide(Secrets(long | escaped).hide(text)))

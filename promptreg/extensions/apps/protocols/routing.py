"""Which API a request is for, and where it goes. Libraries differ in how the path begins."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from promptreg.extensions.apps.protocols import side_calls
from promptreg.extensions.apps.protocols.anthropic_messages import MESSAGES
from promptreg.extensions.apps.protocols.api import Api, Unsupported
from promptreg.extensions.apps.protocols.gemini import GENERATE
from promptreg.extensions.apps.protocols.openai_chat import CHAT
from promptreg.extensions.apps.protocols.openai_responses import RESPONSES
from promptreg.wording import shorten


class Dialect(NamedTuple):
    # What its libraries put between their base URL and a path.
    version: str = ""
    key_header: str = ""
    compatibility_path: str = ""
    # The headers that change an answer, each with its default.
    headers: Mapping[str, str] = {}


DIALECTS = {
    "openai": Dialect(headers={"openai-beta": ""}),
    "anthropic": Dialect(
        "/v1", "x-api-key", headers={"anthropic-version": "2023-06-01", "anthropic-beta": ""}
    ),
    "gemini": Dialect("/v1beta", "x-goog-api-key", "/openai"),
}
_GEMINI_MODEL = r"/(?:models|tunedModels)/(?P<model>\w[\w.-]*):"
_ON_VERTEX = r"(?<=/publishers/anthropic)/models/(?P<model>(?!count-tokens)\w[\w.@%-]*):"
_POSTS = (
    ("/chat/completions", "openai", CHAT),
    ("/responses", "openai", RESPONSES),
    ("/responses/input_tokens", "openai", side_calls.TOKEN_COUNT),
    ("/embeddings", "openai", side_calls.EMBEDDINGS),
    # Not OpenAI's /threads/ID/messages.
    (r"(?:^|(?<=/v1)|(?<=/anthropic))/messages", "anthropic", MESSAGES),
    ("/messages/count_tokens", "anthropic", side_calls.TOKEN_COUNT),
    (_ON_VERTEX + "(?:rawPredict|streamRawPredict)", "anthropic", MESSAGES),
    (_GEMINI_MODEL + "(?:generateContent|streamGenerateContent)", "gemini", GENERATE),
    (_GEMINI_MODEL + "(?:embedContent|batchEmbedContents)", "gemini", side_calls.GEMINI_EMBEDDINGS),
    (_GEMINI_MODEL + "countTokens", "gemini", side_calls.TOKEN_COUNT),
)
_MODELS = re.compile(r"/models(?:/\w[\w.:%-]*)*$", re.ASCII)
_VERSION = re.compile(r"/v\d\w*$")
_PAGING = ("limit", "after_id", "before_id", "pageSize", "pageToken")
_OF_CONNECTION = re.compile(
    r"host|content-length|transfer-encoding|connection|keep-alive|te|expect|upgrade|proxy-.*"
)


class Target(NamedTuple):
    provider: str
    api: Api
    # What follows the provider's address.
    path: str
    # Gemini says these in the path.
    model: str = ""
    streams: bool = False
    streams_as_list: bool = False
    # What stands before `path`, and the parts of the query that `path` lacks, as they were sent.
    prefix: str = ""
    query: tuple[str, ...] = ()

    @property
    def deployment(self) -> str:
        """Returns Azure's name for the model, with which a body needs none."""
        return self.prefix.partition("/deployments/")[2]


def find_target(method: str, path: str, headers: Mapping[str, str]) -> Target:
    place, _, query = path.partition("?")
    place = "/" + place.replace("%3A", ":").strip("/")
    options = dict(parse_qsl(query))
    if method == "GET" and (found := _MODELS.search(place)):
        paging = urlencode({name: options[name] for name in _PAGING if name in options})
        own = f"{found[0]}?{paging}".rstrip("?")
        target = Target(provider_of(path, headers), side_calls.MODELS, own)
        return target._replace(prefix=place[: found.start()], query=_without(query, _PAGING))
    for pattern, provider, api in _POSTS if method == "POST" else ():
        if found := re.search(pattern + "$", place, re.ASCII):
            plain = found[0].replace(":streamGenerate", ":generate").replace(":streamRaw", ":raw")
            streams, model = plain != found[0], found.groupdict().get("model", "")
            as_list = streams and api is GENERATE and options.get("alt") != "sse"
            prefix, others = place[: found.start()], _without(query, ("alt",))
            return Target(provider, api, plain, model, streams, as_list, prefix, others)
    raise Unsupported(f"{method} {shorten(place, 100)} is in no API that is read")


def _without(query: str, names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(each for each in query.split("&") if each and each.partition("=")[0] not in names)


def passed_on(headers: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yields the headers that go to the upstream: all but those of the connection itself."""
    for name, value in headers.items():
        if name == "accept-encoding" and re.search(r"br|zstd|\*", value):
            value = "gzip, deflate"  # an answer is stored unpacked
        if not _OF_CONNECTION.fullmatch(name):
            yield name, value


def provider_of(path: str, headers: Mapping[str, str]) -> str:
    """Guesses the provider, for a path that is not known or that every provider has."""
    if "anthropic-version" in headers or re.search(r"(^|/v1)/messages\b", path):
        return "anthropic"
    if "x-goog-api-key" in headers or re.search(r"/v1(beta|alpha)/|Content\b|[?&]key=", path):
        return "gemini"
    return "openai"


def endpoint_of(provider: str, upstream: Mapping[str, str]) -> str:
    """Returns the provider's name, or the address given for it, adding a version if it has none."""
    address = upstream.get(provider, provider).rstrip("/")
    if "://" not in address or _VERSION.search(address):
        return address
    return address + DIALECTS[provider].version


def headers_to_send(provider: str, headers: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    wanted = DIALECTS[provider].headers.items()
    sent = {name: value for name, default in wanted if (value := headers.get(name, default))}
    for name, value in sent.items():
        if not (value.isascii() and value.isprintable()):
            raise Unsupported(f"the application's {name} header is not plain text. Correct it.")
    # Some libraries build a list of betas from a set, whose order changes from run to run.
    return tuple(
        (name, ",".join(sorted(map(str.strip, value.split(","))))) for name, value in sent.items()
    )

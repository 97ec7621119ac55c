"""A request that is no call of a model, such as a tool's: its key, and its stored answer."""

import base64
import hashlib
import json
import re
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from promptreg import limits
from promptreg.extensions.apps.network.credentials import (
    Credentials,
    Hider,
    is_credential,
    is_incidental,
)
from promptreg.extensions.apps.network.doors import Incoming
from promptreg.extensions.apps.protocols.api import WRONG_SHAPE
from promptreg.extensions.apps.protocols.exchange import Response
from promptreg.parsing.field_types import Json
from promptreg.replies.reply import NoReply, Reply, ToolCall
from promptreg.replies.request import HTTP, Request
from promptreg.replies.secrets import HIDDEN, Secrets, looks_random

# Applies the masks and the stand-ins to a part of a key.
Rewrite = Callable[[Json], Json]
# Each client has a default of its own.
_ANYTHING = re.compile(r"(.*, ?)?\*(/\*)?")
_NO_ARGUMENT = r"^accept|^content-|session"
_OF_OTHER_MODELS = re.compile(
    r"/(chat|generate|completions?|embed(dings)?|rerank|moderations|compact|interactions|speech"
    r"|images/\w+|audio/\w+)$|(/model/[^/]+/(converse|invoke)[\w-]*|/models/[^/]+:\w+)$"
)


@dataclass(kw_only=True)
class Fetch(Request):
    """Its `endpoint` is what answers, and `incoming` has the origin that was asked."""

    incoming: Incoming = field(repr=False)
    # The credentials that it holds, and the secrets that its answer may.
    sent: Sequence[str] = field(repr=False)
    secrets: Secrets = field(repr=False)
    # It asks a model, in an API that is not read.
    asks_model: bool
    # Why it must not be sent.
    refusal: str = ""
    # It holds a value from `env`, which only a mock would take.
    has_dummy: bool = False
    # It holds a credential that is no part of the key, and its case has `tags: [403]`.
    has_credential: bool = False
    expects_403: bool = False
    # The id of a JSON-RPC call, which its answer must repeat. It is no part of the key.
    call_id: object = None

    @property
    def host(self) -> str:
        return urlsplit(self.incoming.origin).hostname or ""

    @property
    def label(self) -> str:
        return str(self.body["request"]).partition("\n")[0]


def read(incoming: Incoming, endpoint: str, credentials: Credentials, rewrite: Rewrite) -> Fetch:
    """Reads a request, which `endpoint` is to answer."""
    sent: list[str] = []
    path, _, query = incoming.path.partition("?")
    hide = credentials.secrets.hide
    names = (hide(unquote(each, errors="backslashreplace")) for each in hide(path).split("/"))
    url = incoming.origin + "/".join(each.replace("/", "%2F") for each in names)
    headers = credentials.keyed_headers(incoming.headers, sent)
    pairs = credentials.keyed_query(query, sent)
    kind = headers.pop("content-type", "")
    content = _content(_unpacked(incoming), kind, credentials, sent)
    is_call = isinstance(content, dict) and {"jsonrpc", "method", "id"} <= content.keys()
    call_id, content = (content["id"], content | {"id": "#"}) if is_call else (None, content)
    if incoming.body:
        headers["content-type"] = kind.partition(";")[0].strip().lower()
    headers = {name: value for name, value in headers.items() if not _ANYTHING.fullmatch(value)}
    keyed = {"url": url, "query": pairs, "headers": headers, "body": content}
    if schemes := credentials.schemes(incoming.headers):
        keyed["credentials"] = schemes
    # A value that may be a key counts, since it may as well name a record. But it is not shown.
    shown = [(n, HIDDEN if is_credential(n.lower()) and looks_random(v) else v) for n, v in pairs]
    # Nor is a bare `key` stored if the answer repeats the address.
    sent += (v for n, v in pairs if n == "key" and looks_random(v) and not credentials.tells_who(v))
    line = f"{incoming.method} {url}?{urlencode(shown, safe='[]/:,')}".removesuffix("?")
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    found = _OF_OTHER_MODELS.search(path) if incoming.method == "POST" else None
    return Fetch(
        endpoint,
        HTTP,
        {"request": f"{line}\n{text}".rstrip()},
        role=HTTP,
        validate=_require_answer,
        keyed={"method": incoming.method, **rewrite(keyed)},
        incoming=incoming,
        sent=sent,
        call_id=call_id,
        secrets=credentials.secrets,
        asks_model=bool(found and (found[3] or re.search(rb'"model"', incoming.body or b""))),
    )


def as_call(fetch: Request) -> ToolCall:
    """Reads it as a call of a tool, from its key, in which nothing is secret or varies."""
    keyed, body = fetch.keyed, fetch.keyed["body"]
    if "urlencoded" in keyed["headers"].get("content-type", "") and isinstance(body, list):
        body = _by_name(body)
    fields = body if isinstance(body, dict) else {"body": body} if body != "" else {}
    query = {f"?{n}" if n in fields else n: v for n, v in _by_name(keyed["query"]).items()}
    headers = {
        f"header {name}": value
        for name, value in keyed["headers"].items()
        if not (is_credential(name) or re.search(_NO_ARGUMENT, name) or looks_random(value))
    }
    arguments = json.dumps(query | fields | headers, ensure_ascii=False)
    return ToolCall(f"{keyed['method']} {keyed['url']}", arguments)


def _by_name(pairs: list[Any]) -> Json:
    """Reads a query or a form. A name that is repeated has a list."""
    found: dict[str, list[Any]] = {}
    for pair in pairs:
        name, value = pair if isinstance(pair, list) and len(pair) == 2 else ("body", pair)
        found.setdefault(str(name), []).append(value)
    return {name: values if values[1:] else values[0] for name, values in found.items()}


def _unpacked(incoming: Incoming) -> bytes:
    """Returns the body. gzip would hide its credentials from the key, and add the time."""
    body = incoming.body or b""
    if incoming.headers.get("content-encoding") in ("gzip", "deflate"):
        with suppress(zlib.error):
            return zlib.decompressobj(32 + zlib.MAX_WBITS).decompress(
                body, limits.APP_REQUEST_BYTES
            )
    return body


def _content(body: bytes, kind: str, credentials: Credentials, sent: list[str]) -> Any:
    """Returns a body as the key sees it."""
    if boundary := re.search(r'boundary="?([^";]+)', kind):
        body = body.replace(boundary[1].encode("latin-1"), b"boundary")
    try:
        text = body.decode()
    except UnicodeDecodeError:
        hidden = credentials.secrets.hide(body.decode("latin-1"))
        return f"sha256:{hashlib.sha256(hidden.encode()).hexdigest()}"
    try:
        return credentials.keyed(json.loads(text), sent)
    except (ValueError, RecursionError):
        is_form = "x-www-form-urlencoded" in kind
        return credentials.keyed_query(text, sent) if is_form else credentials.secrets.hide(text)


def to_reply(
    fetch: Fetch, status: int, headers: Iterable[tuple[str, str]], body: bytes, hider: Hider
) -> Reply:
    """Makes the Reply to store, with no credential in it."""
    kept = []
    for name, value in headers:
        if name == "set-cookie" and (found := re.match(r"([^=]*)=([^;]+)", value)):
            # With its end, a replay on a later day would drop the cookie.
            rest = re.sub(r"(?i);\s*expires=[^;]*", "", value[found.end() :])
            stand_in = hider.stand_in(found[1], found[2], "hidden" if hider.is_login else "cookie")
            value = f"{found[1]}={stand_in}{rest}"
        elif is_incidental(name) and (name, fetch.incoming.method) != ("content-length", "HEAD"):
            continue
        elif (is_credential(name) or "session" in name) and " " not in value:
            value = hider.stand_in(name, value)
        kept.append([name, hider.hide(value)])
    payload = {"request": fetch.label, "headers": kept}
    try:
        text = body.decode()
    except UnicodeDecodeError:
        hidden = hider.hide(body.decode("latin-1")).encode("latin-1", "replace")
        text, payload["base64"] = "", base64.b64encode(hidden).decode()
    if hider.is_login and re.fullmatch(r"[\w.~+/=-]{16,}\s*", text):
        hider.stand_in("token", text.strip())
    written = json.dumps(payload, ensure_ascii=False)
    return Reply(hider.hide(text), model=fetch.host, payload=written, status=status)


def to_response(reply: Reply, call_id: object = None) -> Response:
    payload = json.loads(reply.payload)
    body = base64.b64decode(payload["base64"]) if "base64" in payload else reply.text.encode()
    if call_id is not None:
        is_stream = re.search(rb"(?m)^data:", body)
        documents = rb"(?m)(?<=^data:)[^\r\n]+" if is_stream else rb"(?s).+"
        body = re.sub(documents, lambda found: _answering(found[0], call_id), body)
    headers = tuple((name.lower(), value.strip()) for name, value in payload["headers"])
    return Response(reply.status, "", body, headers)


def _answering(document: bytes, call_id: object) -> bytes:
    with suppress(*WRONG_SHAPE):
        answer = json.loads(document)
        if "method" not in answer and answer["id"] != call_id:
            return b" " + json.dumps(answer | {"id": call_id}).encode()
    return document


def _require_answer(reply: Reply) -> None:
    try:
        if not 200 <= to_response(reply).status < 500:
            raise ValueError
    except WRONG_SHAPE:
        raise NoReply("the stored answer is not one of HTTP") from None

"""Runs an application that is a server: starts it, and sends it a request for each turn."""

import http.client
import json
import re
import socket
import subprocess
import threading
import time
from contextlib import closing, suppress
from typing import Any, NamedTuple
from urllib.parse import quote as quote_url

from promptreg import limits
from promptreg.extensions.apps.answers import LAST_EVENT, BadAnswer, reply_in
from promptreg.extensions.apps.app import AppDeclaration
from promptreg.extensions.apps.child import Child, Clock, TimedOut, TooMuchOutput
from promptreg.extensions.apps.shell import in_shell
from promptreg.extensions.apps.workers import Ending, Turn, Worker, WorkerSite, exit_of
from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.placeholders import fill, placeholders_in
from promptreg.replies.reply import NoReply
from promptreg.wording import quote

_SECONDS_BETWEEN_LOOKS = 0.01
# A server prints its traceback, or exits, after it has broken off its answer.
_SECONDS_TO_EXPLAIN = 0.2
_END_OF_STREAM = re.compile(rb"\ndata: ?%s\s*\n\Z" % re.escape(LAST_EVENT.encode()))
_SESSION = r"(?i:(?:session|conversation|thread|chat)[-_]?id)"
_SESSION_FIELD = re.compile(rf'"({_SESSION})"\s*:\s*("[\w .:/+=@|-]+"|[1-9]\d{{0,30}})')


class _Session(NamedTuple):
    """What the server has given a case to send back, each by its name."""

    cookies: dict[str, str]
    headers: dict[str, str]
    fields: Json


class ServerWorker(Worker):
    may_remember = True

    def __init__(self, declaration: AppDeclaration, site: WorkerSite) -> None:
        super().__init__(site)
        self._declaration = declaration
        self._address = ("", 0)
        self._session = _Session({}, {}, {})

    def _run(self, turn: Turn, clock: Clock) -> Ending:
        if turn.is_first:
            self._session = _Session({}, {}, {})
        request = self._request(turn)
        if self._child is None and (failure := self._listen(clock)):
            return self._fail(failure)
        child = self._child
        assert child
        child.errors.clear()
        try:
            body = self._ask(child, request, clock)
            reply = reply_in(body, self._declaration.reply)
        except BadAnswer as error:
            time.sleep(_SECONDS_TO_EXPLAIN)
            child.read_until(lambda: True, clock)
            return self._fail(str(error) if child.process.poll() is None else exit_of(child))
        if len(reply) > limits.REPLY_BYTES:
            raise TooMuchOutput
        return self._ending("")._replace(reply=reply)

    def _listen(self, clock: Clock) -> str:
        """Starts the server and waits until it listens. Returns the failure, if it does not."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            _, port = self._address = free.getsockname()
        script = "exec >&2; " + fill(self._declaration.serve, {"port": port})
        ports = dict.fromkeys(("PORT", "UVICORN_PORT", "FLASK_RUN_PORT"), str(port))
        self.is_starting = True
        child = self._start(in_shell(script, self._environment), subprocess.DEVNULL, **ports)
        try:
            child.read_until(self._is_listening, clock, _SECONDS_BETWEEN_LOOKS)
        except TimedOut:
            return (
                f"did not listen within {clock.seconds:g} s (`timeout`). It must listen on "
                "127.0.0.1, at the port in {{port}} or PORT"
            )
        if child.process.poll() is not None:
            return f"{exit_of(child)} before it listened"
        self._has_started()
        return ""

    def _is_listening(self) -> bool:
        with suppress(OSError), socket.create_connection(self._address, 1) as connection:
            # A connection to a free port may be given that very port, and reach itself.
            return bool(connection.getsockname() != self._address)
        return False

    def _request(self, turn: Turn) -> tuple[str, str, bytes | None, dict[str, bytes]]:
        declared, values = self._declaration.request or {}, turn.values
        headers, body = {}, None
        if "json" in declared:
            headers["content-type"] = "application/json"
            body = json.dumps(self._in_session(_filled(declared["json"], values))).encode()
        for name, text in declared.get("headers", {}).items():
            headers[name.lower()] = fill(text, values)
            if re.search(r"[\r\n\0]", headers[name.lower()]):
                raise NoReply(f"the header {name} cannot hold a line break. Send it under `json`")
        headers |= self._session.headers
        cookies = (headers.get("cookie"), *(f"{k}={v}" for k, v in self._session.cookies.items()))
        if cookie := "; ".join(filter(None, cookies)):
            headers["cookie"] = cookie
        path = declared.get("path", "/")
        names = placeholders_in(path).keys() & values.keys()
        words = {k: quote_url(as_text(values[k]), safe="", errors="replace") for k in names}
        path = quote_url(fill(path, words), safe="%/?&=:;,@+$!*'()[]", errors="replace")
        encoded = {name: text.encode(errors="replace") for name, text in headers.items()}
        return declared.get("method", "POST"), path, body, encoded

    def _in_session(self, body: Any) -> Any:
        """Sends the answer's session id back, in the body's own field for it if there is one.

        A server may refuse a field that it does not know, so none is added if it has another way.
        """
        if not isinstance(body, dict):
            return body
        own = {_bare(name): name for name in body}
        given = {own.get(_bare(name), name): each for name, each in self._session.fields.items()}
        declared = json.dumps(self._declaration.request)
        has_way = "history" in placeholders_in(declared) or re.search(_SESSION, declared)
        adds = not (has_way or self._session.headers or self._session.cookies)
        return body | {name: each for name, each in given.items() if adds or name in body}

    def _ask(self, child: Child, request: tuple[Any, ...], clock: Clock) -> str:
        """Sends the request from another thread, as this one must read what the server prints."""
        results: list[str | Exception] = []

        def send() -> None:
            try:
                results.append(self._answer_to(request))
            except (OSError, http.client.HTTPException) as error:
                results.append(BadAnswer(f"broke off its answer ({type(error).__name__})"))
            except Exception as error:
                results.append(error)

        sender = threading.Thread(target=send, daemon=True)
        sender.start()
        while not results:
            sender.join(_SECONDS_BETWEEN_LOOKS)
            child.read_until(lambda: True, clock)
            clock.tick()
        if isinstance(results[0], Exception):
            raise results[0]
        return results[0]

    def _answer_to(self, request: tuple[Any, ...]) -> str:
        (cookies, headers, fields), body = self._session, bytearray()
        with closing(http.client.HTTPConnection(*self._address)) as connection:
            connection.request(*request)
            with connection.getresponse() as response:
                # Some servers leave the connection open after the last event.
                while not _END_OF_STREAM.search(body[-32:]) and (chunk := response.read1(1 << 16)):
                    body += chunk
                    if len(body) > limits.BULKY_REPLY_BYTES:
                        raise TooMuchOutput
                if response.length:
                    raise http.client.IncompleteRead(b"")
        try:
            text = body.decode(response.headers.get_content_charset("utf-8"), errors="replace")
        except LookupError:
            text = body.decode(errors="replace")
        if response.status >= 300:
            said = response.getheader("location") or text
            raise BadAnswer(f"answered with status {response.status}: {quote(said, 300)}")
        for line in response.headers.get_all("set-cookie", ()):
            name, _, value = line.partition(";")[0].strip().partition("=")
            cookies[name] = value
            if not value or re.search(r";\s*(max-age=(0|-)|expires=[^;]*\b19\d\d )", line, re.I):
                del cookies[name]
        headers |= {n.lower(): v for n, v in response.getheaders() if re.search(f"{_SESSION}$", n)}
        fields |= {name: json.loads(value) for name, value in _SESSION_FIELD.findall(text)}
        return text.removeprefix("\ufeff")


def _bare(name: str) -> str:
    return re.sub(r"[-_]", "", name.lower())


def _filled(data: Any, values: Json) -> Any:
    """Fills the placeholders. In a list, `{{history}}` stands for its messages."""
    if isinstance(data, dict):
        return {key: _filled(item, values) for key, item in data.items()}
    if isinstance(data, list):
        filled: list[Any] = []
        for item in data:
            value = _filled(item, values)
            is_spread = _lone_name(item) == "history" and isinstance(value, list)
            filled += value if is_spread else [value]
        return filled
    if (name := _lone_name(data)) in values:
        return values[name]
    return fill(data, values) if isinstance(data, str) else data


def _lone_name(data: Any) -> str | None:
    found = isinstance(data, str) and re.fullmatch(r"\{\{[ \t]*([\w-]+)[ \t]*\}\}", data)
    return found[1] if found else None

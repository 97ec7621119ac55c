"""A scripted OpenAI-compatible server on loopback."""

import json
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    path: str
    headers: dict
    body: dict

    @property
    def messages(self):
        return self.body.get("messages") or self.body["input"]

    @property
    def system(self):
        return self.messages[0]["content"] if self.messages[0]["role"] == "system" else ""

    @property
    def user(self):
        return self.messages[-1]["content"]

    @property
    def is_judge(self):
        return self.body["model"] == "judge"


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def chat(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}}
    return Response(
        {
            "model": "scripted",
            "choices": [choice | {"finish_reason": finish_reason}],
            "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
        }
    )


def tool_call(name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return chat(
        None, "tool_calls", tool_calls=[{"id": "1", "type": "function", "function": function}]
    )


def failure(status, message="no", headers=None, **details):
    return Response({"error": {"message": message, **details}}, status, headers or {})


def in_turn(*answers):
    """Gives each answer once, then the last one for ever."""
    remaining = list(answers)
    return lambda call: remaining.pop(0) if len(remaining) > 1 else remaining[0]


def shop_bot(call):
    """Repeats the question, unless the system prompt has a line `IGNORE word` for a word in it."""
    ignored = [line.split()[1] for line in call.system.splitlines() if line.startswith("IGNORE ")]
    return "I cannot help." if {*ignored} & {*call.user.split()} else f"About {call.user}."


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self._answer(None)

    def do_POST(self):
        self._answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))

    def _answer(self, body):
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.calls.append(call)
        answer = self.server.answer
        answer = answer(call) if callable(answer) else answer
        if callable(answer):  # it takes over the connection
            self.close_connection = True
            answer(self)
            return
        response = chat(answer) if isinstance(answer, str) else answer
        content = (
            response.body
            if isinstance(response.body, bytes)
            else json.dumps(response.body).encode()
        )
        self.send_response(response.status)
        headers = {"content-type": "application/json", "content-length": len(content)}
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, answer=shop_bot):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.calls = []
        self.stopping = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def take(self):
        """The calls since this was last asked."""
        calls, self.calls = self.calls, []
        return calls

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)

    def __exit__(self, *arguments):
        self.stopping.set()
        self.shutdown()
        self.server_close()

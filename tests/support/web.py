"""A service for an application's tools, and an application that does what a test says."""

from urllib.parse import urlsplit

from tests.support.apps import Helpdesk
from tests.support.project import case
from tests.support.server import Response, Server, _Handler

ASK = """\
import json, os, socket, sys, urllib.error, urllib.request

from helpdesk.client import chat


def fetch(url, body=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    try:
        return urllib.request.urlopen(urllib.request.Request(url, data, headers)).read().decode()
    except urllib.error.HTTPError as error:
        return f"{error.code} {error.read().decode()}"


def ask(text):
    return chat([{"role": "user", "content": text}])["content"]


def ask_at(url, text, **headers):
    body = {"model": "bot", "messages": [{"role": "user", "content": text}]}
    answer = fetch(url, body, **headers)
    return json.loads(answer)["choices"][0]["message"]["content"] if answer[0] == "{" else answer


def answer(input):
"""


class _AnyBody(_Handler):
    def do_POST(self):
        self._answer(self.rfile.read(int(self.headers["content-length"])).decode())


class Service(Server):
    def __init__(self):
        super().__init__(Response(b"sunny"))
        self.RequestHandlerClass = _AnyBody
        self.origin = self.url.removesuffix("/v1")
        self.address = urlsplit(self.url).netloc


class Scripted(Helpdesk):
    """It has one case, which passes if the reply holds "refunds"."""

    def __init__(self, project, server, service):
        self.service = service
        super().__init__(project, server, [case("refunds")])

    def does(self, *statements, **fields):
        self.project.write("helpdesk/agent.py", ASK + "".join(f"    {e}\n" for e in statements))
        model = self.server.url.removesuffix("/v1")
        upstream = {
            "openai": self.server.url,
            "model.test": model,
            "tool.test": self.service.origin,
        }
        self.declare(**{"upstream": upstream} | fields)
        return self

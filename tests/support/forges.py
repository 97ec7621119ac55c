"""The comment APIs of GitHub and GitLab, on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "test-token"
BOT = {"id": 1, "login": "github-actions[bot]"}
PERSON = {"id": 2, "login": "ada"}
_GITHUB_LIST = "/repos/shop/bot/issues/7/comments"
_GITLAB_LIST = "/api/v4/projects/5/merge_requests/7/notes"
_ONE = {"PATCH": r"/repos/shop/bot/issues/comments/(\d+)", "PUT": _GITLAB_LIST + r"/(\d+)"}


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        status, content = self._handle(json.loads(sent)["body"] if sent else None)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    do_GET = do_POST = do_PATCH = do_PUT = answer

    def _handle(self, body):
        forge, url = self.server, urlsplit(self.path)
        is_gitlab = url.path.startswith("/api/v4/")
        header, token = (
            ("private-token", TOKEN) if is_gitlab else ("authorization", f"Bearer {TOKEN}")
        )
        if self.headers[header] != token:
            return 401, {}
        if self.command != "GET" and forge.status_of_writes:
            return forge.status_of_writes, {}
        if body and (len(body) > 65_536 or self.headers["content-type"] != "application/json"):
            return 422, {}
        if url.path == "/api/v4/user":
            return 200, BOT
        if url.path in (_GITHUB_LIST, _GITLAB_LIST) and self.command == "GET":
            query = parse_qs(url.query)
            size, page = min(int(query["per_page"][0]), 100), int(query["page"][0])
            return 200, forge.comments[size * (page - 1) : size * page]
        if url.path in (_GITHUB_LIST, _GITLAB_LIST) and self.command == "POST":
            return 201, forge.add(BOT, body)
        if one := re.fullmatch(_ONE.get(self.command, ""), url.path):
            comment = forge.comments[int(one[1]) - 1]
            comment["body"] = body
            return 200, comment
        return 404, {}

    def log_message(self, *arguments):
        pass


class Forge(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.comments = []
        # If set, every request but a GET gets this status.
        self.status_of_writes = None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, who, body):
        self.comments.append(
            {"id": len(self.comments) + 1, "user": who, "author": who, "body": body}
        )
        return self.comments[-1]

    def __exit__(self, *arguments):
        self.shutdown()
        self.server_close()

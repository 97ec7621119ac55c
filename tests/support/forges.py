"""The APIs of GitHub and GitLab for comments, labels and pushes, on loopback."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "test-token"
BOT = {"id": 1, "login": "github-actions[bot]"}
PERSON = {"id": 2, "login": "ada"}
MAINTAINER = {"id": 3, "login": "grace"}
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
        lists = {
            _GITHUB_LIST: forge.comments,
            _GITLAB_LIST: forge.comments,
            "/repos/shop/bot/issues/7/events": forge.labels,
            "/api/v4/projects/5/merge_requests/7/resource_label_events": forge.labels,
            "/repos/shop/bot/actions/runs": forge.pushes[::-1],
            "/api/v4/projects/5/merge_requests/7/versions": forge.pushes[::-1],
        }
        if url.path in lists and self.command == "GET":
            query = parse_qs(url.query)
            size, page = min(int(query["per_page"][0]), 100), int(query["page"][0])
            items = lists[url.path][size * (page - 1) : size * page]
            return 200, {"workflow_runs": items} if url.path.endswith("/runs") else items
        if who := re.search(r"/collaborators/(\w+)/permission$|/members/all/(\d+)$", url.path):
            if who[1] == MAINTAINER["login"] or who[2] == str(MAINTAINER["id"]):
                return 200, {"permission": "write", "role_name": "maintain", "access_level": 40}
            return 200, {"permission": "write", "role_name": "write", "access_level": 30}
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
        self.comments, self.labels, self.pushes = [], [], []
        # If set, every request but a GET gets this status.
        self.status_of_writes = None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, who, body):
        self.comments.append(
            {"id": len(self.comments) + 1, "user": who, "author": who, "body": body}
        )
        return self.comments[-1]

    def _event(self, **fields):
        number = len(self.labels) + len(self.pushes) + 1
        time = f"2030-01-01T00:{number // 60:02}:{number % 60:02}Z"
        return {"id": number, "created_at": time, **fields}

    def label(self, who, name, *, on=True):
        event, action = ("labeled", "add") if on else ("unlabeled", "remove")
        label = {"name": name}
        self.labels.append(
            self._event(actor=who, user=who, label=label, event=event, action=action)
        )

    def push(self, commit, repository=5):
        """GitHub starts a run for it, and GitLab makes a version of the merge request."""
        own = {"id": repository}
        self.pushes.append(
            self._event(head_sha=commit, head_commit_sha=commit, head_repository=own)
        )

    def __exit__(self, *arguments):
        self.shutdown()
        self.server_close()

"""An application that is a server."""

import json

import pytest

from promptreg.extensions.apps import attempt
from tests.support.apps import APP_CASES, APP_RECORDINGS, ORDER_CASE
from tests.support.project import case

API = "helpdesk/api.py"
SERVER = """\
import json, os, sys, threading, time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from helpdesk.agent import answer
from helpdesk.client import chat

kept = []


def ask(*texts):
    return chat([{"role": "user", "content": each} for each in texts])["content"]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        said, status, headers = body["message"], 200, {}
        reply = answer(said)
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps({"answer": reply}).encode())
        pass


with open(os.environ["STARTS"], "a") as starts:
    starts.write(".")
ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
REQUEST = {"path": "/chat", "json": {"message": "{{input}}"}}
ANY = [{"regex": "."}]


@pytest.fixture
def starts(tmp_path, monkeypatch):
    """Returns how often a server has started since it was last asked."""
    file = tmp_path / "starts"
    monkeypatch.setenv("STARTS", str(file))

    def take():
        count = len(file.read_text())
        file.write_text("")
        return count

    return take


@pytest.fixture
def shop(app, project, starts):
    def serves(code="", **fields):
        project.write(API, SERVER.replace("reply = answer(said)", code or "reply = answer(said)"))
        usual = {"serve": "python -m helpdesk.api", "request": REQUEST, "reply": "$.answer"}
        app.declare({"concurrency": 1}, call=None, **usual | fields)
        return app

    return serves


def test_it_is_recorded_replayed_on_one_server_and_blocked(shop, project, server, starts):
    project.write(APP_CASES, [ORDER_CASE, case("refunds"), case("returns")])
    app = shop().accept()
    starts()
    report = project.clone("ci").check("--offline", "--allow-code")
    assert (report.code, report["warnings"], server.calls, starts()) == (0, [], [], 1)
    app.edit('"shipped"', '"lost"')
    order = app.changed().case("order")
    assert (order["blocking"], order["base_reply"]) == (True, "It is shipped.")


def test_the_request_has_the_cases_values(shop, project):
    variables = {"count": 2, "tags": ["a"], "user": "é/ x"}
    project.write(APP_CASES, [{"id": "a", "input": 'a "b"', "vars": variables, "checks": ANY}])
    body = {"message": "{{input}}", "n": "{{count}}", "more": ["{{tags}}", "{{count}}!", 0.5]}
    headers = {"X-Count": "{{count}}"}
    app = shop(
        'ask("Hi"); reply = [self.command, self.path, self.headers["x-count"], body]',
        serve="PORT={{port}} python -m helpdesk.api",
        request={"path": "/u/{{user}}?n=1", "method": "put", "json": body, "headers": headers},
    )
    app.edit("do_POST", "do_PUT", API)
    sent = {"message": 'a "b"', "n": 2, "more": [["a"], "2!", 0.5]}
    assert json.loads(app.check().case("a")["reply"]) == ["PUT", "/u/%C3%A9%2F%20x?n=1", "2", sent]


def test_a_stream_ends_at_its_last_event(shop, project):
    project.write(APP_CASES, [ORDER_CASE])
    app = shop(reply="$.piece")
    events = '[json.dumps({"piece": each}) for each in reply] + ["[DONE]"]'
    stream = f'"".join(f"data: {{each}}\\n\\n" for each in {events})'
    app.edit('json.dumps({"answer": reply})', stream, API)
    app.edit("pass", "time.sleep(600)", API)
    assert app.check().case("order")["reply"] == "It is shipped."


def test_turns_get_the_history_and_the_cookies_of_their_own_case(shop, project, server):
    server.answer = "Fine."
    hello = [{"role": "user", "content": "Hello."}]
    then = [{"input": "two", "checks": [{"equals": "id=one: Hello. one None: Hello. one two"}]}]
    first = {"id": "a", "input": "one", "history": hello, "checks": ANY, "then": then}
    project.write(APP_CASES, [first, {"id": "b", "input": "b", "checks": [{"equals": "None: b"}]}])
    code = (
        'ask(said); headers["set-cookie"] = f"id={said}; Secure; Path=/"; '
        'reply = f"{self.headers[\'cookie\']}: " + " ".join(e["content"] for e in body["all"])'
    )
    messages = ["{{history}}", {"role": "user", "content": "{{input}}"}]
    app = shop(code, request={"json": {"message": "{{input}}", "all": messages}}).accept()
    assert app.check("--offline").by_id("outcome") == {"a": "pass", "b": "pass"}


@pytest.mark.parametrize(
    "code",
    [
        "kept.append(said); reply = ask(*kept)",
        # Only a later case leaves anything, and a repeat of it leaves no more.
        'kept[:] = [said] if said == "b" else kept; reply = ask(*{*kept, said})',
        'kept.append(said); ask(said); reply = " ".join(kept)',
    ],
)
def test_what_a_server_remembers_reaches_no_other_case(shop, project, server, code):
    server.answer = lambda call: " ".join(each["content"] for each in call.messages)
    project.write(APP_CASES, [{"id": e, "input": e, "checks": [{"equals": e}]} for e in "abc"])
    app = shop(code)
    for flags in ((), ("--offline",)):
        report = app.check(*flags)
        assert (report.code, report["warnings"]) == (0, []), report
        assert not any(each["flaky"] for each in report["cases"])
    assert [len(call.messages) for call in server.calls] == [1, 1, 1]


def test_a_call_after_the_answer_counts_for_its_own_case(shop, project, server, monkeypatch):
    monkeypatch.setattr(attempt, "_SECONDS_OF_QUIET", 1)  # a busy machine starts a thread late
    project.write(APP_CASES, [case(each) for each in ("refunds", "returns", "sizes")])
    app = shop()
    app.edit("pass", 'if "returns" in said: threading.Timer(0.05, ask, ["Title?"]).start()', API)
    app.accept()
    report = project.clone("ci").check("--offline", "--allow-code")
    steps = {each["id"]: len(each["steps"]) for each in report["cases"]}
    assert steps == {"refunds": 1, "returns": 2, "sizes": 1}


def test_a_call_as_it_starts_is_made_once_and_is_no_cases_call(shop, project, server):
    project.write(APP_CASES, [case("refunds")])
    app = shop("kept.append(said); reply = ask(*kept)")
    app.edit("with open", 'ask("Ready?")\nwith open', API)
    assert app.check("--samples", "3").code == 0
    assert [call.user for call in server.calls].count("Ready?") == 1
    app.edit("ask(*kept)", '"About refunds."', API)
    report = app.check()
    assert report.code == 3 and "no request from helpdesk" in report["errors"][0]
    assert not (project.path / APP_RECORDINGS).exists()


@pytest.mark.parametrize(
    ("code", "fields", "said"),
    [
        ("", {"serve": "sleep 60", "timeout": 0.5}, "did not listen within 0.5 s"),
        ("", {"serve": "python -m helpdesk.nothing"}, "status 1 before it listened"),
        ("os._exit(7)", {}, "exited with status 7"),
        ("raise KeyError", {}, "broke off its answer"),
        ('status, reply = 503, "About refunds."', {}, "answered with status 503"),
        ('reply = answer(said); headers["content-length"] = 999', {}, "broke off its answer"),
        ("", {"reply": "$.text"}, "`reply` selects nothing"),
    ],
)
def test_a_server_that_gives_no_reply_fails_the_case(shop, project, code, fields, said):
    project.write(APP_CASES, [case("refunds", samples=1)])
    report = shop(code, **fields).check()
    assert report.code == 1 and said in json.dumps(report.case("refunds")), report


def test_the_case_after_a_crash_gets_a_new_server(shop, project):
    project.write(APP_CASES, [case(each) for each in ("refunds", "returns", "sizes")])
    report = shop('reply = os._exit(1) if "returns" in said else answer(said)').check()
    assert report.by_id("outcome") == {"refunds": "pass", "returns": "fail", "sizes": "pass"}


@pytest.mark.parametrize(
    ("body", "fields", "rule"),
    [
        ({"message": "{{input}}", "user": "{{user}}"}, {}, "missing-variable"),
        ({"message": "Hello."}, {}, "missing-key"),
        ({"message": "{{input}}"}, {"history": [{"role": "user", "content": "Hi"}]}, "missing-key"),
    ],
)
def test_a_request_that_does_not_fit_a_case_is_a_finding(shop, project, body, fields, rule):
    project.write(APP_CASES, [case("refunds", **fields)])
    (finding,) = shop(request={"json": body}).check()["lint"]
    assert (finding["rule"], finding["file"]) == (rule, "promptreg.yaml")
    assert "refunds" in finding["message"]


TALK = {"id": "a", "input": "one", "checks": ANY, "then": [{"input": "two", "checks": ANY}]}
SESSIONS = """\
own = {} or str(len(kept)); kept.append((own, said))
        reply = ask(*(text for whose, text in kept if whose == own)); {}"""


@pytest.mark.parametrize(
    ("read", "gives", "fields"),
    [
        ('body.get("chatId")', 'reply = {"chatId": own}', {}),
        ('body["chat_id"]', 'reply = {"chatId": own}', {"chat_id": None}),
        ('self.headers["x-session-id"]', 'headers["X-Session-Id"] = own', {}),
    ],
)
def test_a_session_id_is_sent_back_within_its_case(shop, project, server, read, gives, fields):
    project.write(APP_CASES, [TALK, TALK | {"id": "b", "input": "three"}])
    app = shop(SESSIONS.format(read, gives), request={"json": {"message": "{{input}}", **fields}})
    report = app.check()
    asked = sorted(" ".join(each["content"] for each in call.messages) for call in server.calls)
    assert asked == ["one", "one two", "three", "three two"]
    assert report.code == 0 and not report.warns("earlier turns")


def test_a_server_that_forgets_the_earlier_turns_is_named(shop, project):
    project.write(APP_CASES, [TALK])
    assert shop().check().warns("tells the model nothing of the earlier turns of a")

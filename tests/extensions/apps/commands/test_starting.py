"""Methods, arguments, output files and several turns, for a function or a command."""

import json
import resource

import pytest

from tests.support.apps import APP_CASES, ORDER_CASE
from tests.support.project import case

ANY = [{"regex": "."}]
HELLO = [{"role": "user", "content": "Hello."}]
DESK = """
class Desk:
    def __init__(self):
        self.heard = []

    def say(self, question):
        self.heard.append(question)
        return chat([{"role": "user", "content": " ".join(self.heard)}])["content"]

    async def later(self, question, /, tone="kind"):
        return map(str, self.say(question))

    async def stream(self, input):
        for byte in self.say(input).encode():
            yield bytes([byte])

    invoke = say


desk = Desk()


def with_history(message, history):
    return chat([*history, {"role": "user", "content": message}])["content"]
"""


@pytest.fixture
def echo(app, project, server):
    """Its model repeats all that it is sent."""
    server.answer = lambda call: " ".join(each["content"] for each in call.messages)
    app.edit("\nif __name__", f"{DESK}\nif __name__")
    return app


@pytest.mark.parametrize("name", ["Desk.say", "Desk.later", "Desk.stream", "desk.say", "desk"])
def test_an_object_remembers_the_turns_of_a_case_and_no_other_case(echo, project, server, name):
    then = [{"input": "b", "checks": [{"equals": "é b"}]}]
    first = {"id": "a", "input": "é", "checks": [{"equals": "é"}], "then": then}
    project.write(APP_CASES, [{"id": "c", "input": "c", "checks": ANY}, first])
    echo.declare({"concurrency": 1}, call=f"helpdesk.agent:{name}")
    report = echo.check()
    assert (report.code, report["warnings"]) == (0, []), report
    assert sorted(call.user for call in server.calls) == ["c", "é", "é b"]


@pytest.mark.parametrize("way", ["call", "run"])
def test_the_earlier_turns_are_given_as_history(echo, project, server, way):
    then = [{"input": "two", "checks": [{"contains": "two"}]}]
    first = {"id": "a", "input": "one", "history": HELLO, "checks": ANY, "then": then}
    project.write(APP_CASES, [first])
    history = 'json.loads(os.environ["PROMPTREG_HISTORY"])'
    echo.edit("answer(sys.stdin.read())", f"with_history(sys.stdin.read(), {history})")
    starts = {"call": "helpdesk.agent:with_history", "run": "python -m helpdesk.agent"}
    echo.declare(**{way: starts[way]})
    assert echo.check().code == 0
    assert [(each["role"], each["content"]) for each in server.calls[-1].messages] == [
        ("user", "Hello."),
        ("user", "one"),
        ("assistant", "Hello. one"),
        ("user", "two"),
    ]


def test_each_turn_has_its_own_calls_and_an_edited_turn_is_run(app, project):
    then = [{"input": "And refunds?", "checks": [{"no_tool_call": True}, {"contains": "refunds"}]}]
    project.write(APP_CASES, [ORDER_CASE | {"then": then}])
    assert app.accept().check("--offline").code == 0
    app.edit("And refunds?", "And my order?", APP_CASES)
    assert "turn 2: expected no tool call" in json.dumps(app.changed().case("order"))


def test_a_crash_ends_the_conversation(app, project, server):
    project.write(APP_CASES, [case("refunds", then=[{"input": "crash"}, {"input": "third"}])])
    app.first_does('assert input != "crash"')
    report = app.check()
    assert report.code == 1 and "turn 2: helpdesk raised" in json.dumps(report.case("refunds"))
    assert "third" not in [call.user for call in server.calls]


def test_a_history_that_the_function_cannot_take_is_an_error(app, project):
    project.write(APP_CASES, [case("refunds", history=HELLO)])
    report = app.check()
    assert report.code == 3 and "no parameter `history`" in report["errors"][0]


def test_a_variable_is_one_word_of_the_command(app, project):
    said = "a  b'\"; $(exit 1) *\n"
    project.write(APP_CASES, [{"id": "a", "input": said, "vars": {"n": [1]}, "checks": ANY}])
    app.edit("answer(sys.stdin.read())", 'answer("Hi") and json.dumps(sys.argv[1:])')
    app.declare(run="python -m helpdesk.agent {{input}} '<{{input}}>' \"{{n}}\"")
    assert json.loads(app.check().case("a")["reply"]) == [said, f"<{said}>", "[1]"]


@pytest.mark.parametrize("is_tracked", [True, False])
def test_the_output_file_is_the_reply_and_an_old_one_is_not(app, project, is_tracked):
    path, old = "helpdesk/notes/reply.md", "It is shipped. About refunds. Old."
    project.write_all({path: old, ".gitignore": "" if is_tracked else "notes/\n"})
    app.declare(run=f"echo Working; python -m helpdesk.agent >> {path}", output=path)
    assert app.accept().check("--offline").case("order")["reply"] == "It is shipped."
    app.declare(run="python -m helpdesk.agent", output=path)
    report = app.check()
    assert report.by_id("outcome") == {"order": "fail", "refunds": "fail"}
    assert "did not write" in json.dumps(report.case("order")) and project.read(path) == old


def test_a_later_turn_must_write_the_output_again(app, project):
    project.write(APP_CASES, [case("refunds", then=[{"input": "More", "checks": ANY}])])
    app.declare(run="test -e seen || python -m helpdesk.agent > out/a; : > seen", output="out/a")
    assert "turn 2: helpdesk did not write" in json.dumps(app.check().case("refunds"))


def test_an_offline_replay_may_open_many_files(app, project):
    project.write(APP_CASES, [case("refunds", checks=[{"not_contains": "limit 200"}])])
    app.first_does("import resource")
    app.returns('f"limit {resource.getrlimit(resource.RLIMIT_NOFILE)[0]}"')
    app.accept()
    usual = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, usual[1]))
    try:
        assert app.check("--offline").code == 0
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, usual)

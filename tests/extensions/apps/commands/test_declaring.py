"""Faults in `apps`, and the commands besides `check`."""

import pytest

from tests.support.apps import APP_CASES, agent_bot
from tests.support.project import case

ASKS = {"json": "{{input}}"}
SERVED = {"call": None, "serve": "bot", "request": ASKS}


@pytest.mark.parametrize(
    ("fields", "rule", "said"),
    [
        ({"call": "helpdesk.agent"}, "wrong-type", "a module and a function"),
        ({"call": "a:b", "run": "x"}, "unknown-key", "both set"),
        ({"call": None}, "missing-key", "how the application starts"),
        ({"files": ["hlepdesk/**"]}, "missing-file", "matches no file"),
        ({"mask": ["("]}, "wrong-type", "not a regular expression"),
        ({"mask": [".*"]}, "setting-range", "hides ordinary text"),
        ({"upstream": {"opnai": "http://127.0.0.1:1"}}, "unknown-key", "opnai"),
        ({"upstream": {"model.test": "http://127.0.0.1:1/v1"}}, "wrong-type", "no path"),
        ({"hosts": ["https://tool.test"]}, "wrong-type", "a host"),
        ({"live": ["localhost"]}, "wrong-type", "a port"),
        ({"run": "bot `cat {{input}}`"}, "wrong-type", "one word"),
        ({"run": "bot", "output": "../reply.md"}, "wrong-type", "one file"),
        ({"output": "reply.md"}, "unknown-key", "only beside `run`"),
        ({"reply": "$.answer"}, "unknown-key", "only beside `serve`"),
        (SERVED | {"request": None}, "missing-key", "needs a `request`"),
        (SERVED | {"serve": "bot {{input}}"}, "missing-variable", "before any case"),
        (SERVED | {"serve": "bot --port 8000"}, "setting-range", "fixed port"),
        (SERVED | {"reply": "answer"}, "wrong-type", "not a JSONPath"),
        (SERVED | {"request": ASKS | {"path": "http://shop.test"}}, "wrong-type", "starts with /"),
        (SERVED | {"request": ASKS | {"headers": {"a b": "c"}}}, "wrong-type", "no header"),
    ],
)
def test_a_fault_in_the_declaration_is_a_finding(app, fields, rule, said):
    app.declare(**fields)
    (finding,) = app.check()["lint"]
    assert (finding["rule"], finding["file"]) == (rule, "promptreg.yaml")
    assert said in finding["message"]


def test_a_field_that_would_not_reach_the_application_is_an_error(app, project):
    project.write(APP_CASES, [case("refunds", tool_results=[{"name": "track", "result": "lost"}])])
    report = app.check()
    assert (report.code, report.findings) == (1, [("unknown-key", APP_CASES, 5, 3)])


def test_a_missing_python_is_an_error_with_its_place(app):
    app.declare(python=".venv/bin/python")
    report = app.check()
    assert report.code == 3 and "promptreg.yaml:4" in report["errors"][0]


def test_an_application_can_stand_beside_a_prompt(app, project, server):
    project.set_up(server)
    report = app.check()
    assert report.code == 0
    assert {each["prompt"] for each in report["cases"]} == {"default", "helpdesk"}


def test_log_runs_each_commits_own_code(app, project):
    app.accept().edit('"shipped"', '"lost"')
    app.accept()
    points = project.json("log", "--allow-code")["points"]
    assert [point["score"] for point in points] == [0.5, 1]


def test_a_refresh_drops_the_later_samples_of_the_old_model(app, project, server):
    project.write(APP_CASES, [case("refunds")])
    assert app.check("--samples", "5").code == 0
    server.answer = "No."
    project.run("record", "--refresh", "--allow-code")
    server.answer = agent_bot
    assert app.check("--samples", "5").case("refunds")["passes"] == 2
    assert len(server.calls) == 5 + 3 + 2


def test_accept_takes_the_applications_reply(app, project):
    project.write(APP_CASES, [case("refunds", checks=[{"equals": "Old."}])])
    assert project.run("accept", "refunds", "--update", "--allow-code").code == 0
    assert app.check().code == 0


@pytest.mark.parametrize("command", [["blame"], ["coverage"], ["check", "--model", "other"]])
def test_commands_that_edit_a_prompt_say_why_they_cannot(app, project, command):
    app.accept().returns('"broken"')
    ran = project.run(*command, "--allow-code")
    assert ran.code == 2 and ran.says("leaves out helpdesk")

"""Each kind of call in a Responses reply is a tool call, for prompts and for applications."""

import json
from typing import get_args

import pytest
from openai.types.responses import ResponseOutputItem

from tests.support.apps import APP_RECORDINGS, Helpdesk
from tests.support.project import RECORDINGS, case
from tests.support.server import Response

KINDS = {
    kind
    for item in get_args(get_args(ResponseOutputItem)[0])
    for kind in get_args(item.model_fields["type"].annotation)
}
# A kind that the SDK gains is taken for a call, until someone finds that it belongs here.
NO_CALLS = {
    *("message", "reasoning", "reasoning_deadline", "compaction", "current_time_reminder"),
    *("additional_tools", "configuration_update", "mcp_list_tools", "mcp_approval_response"),
}
CALLS = sorted(kind for kind in KINDS - NO_CALLS if not kind.endswith("_output"))
NAMED = ("function_call", "custom_tool_call", "mcp_call", "mcp_approval_request")
SHELL = {"type": "shell_call", "call_id": "1", "action": {"commands": ["ls"]}}
SEARCH = {"type": "web_search_call", "action": {"type": "search", "query": "Oslo"}}


def message(text):
    return {"type": "message", "content": [{"type": "output_text", "text": text}]}


def prompt(project, server, output, checks, tools):
    server.answer = Response({"output": output})
    project.set_up(server, [case("a", checks=checks)])
    project.write_all({"prompt/v1/model.yaml": "api: responses", "prompt/v1/tools.json": tools})
    return project


def application(project, server, cases):
    app = Helpdesk(project, server, cases)
    app.edit("/chat/completions", "/responses", "helpdesk/client.py")
    app.edit('"messages": messages', '"input": messages', "helpdesk/client.py")
    app.edit('["choices"][0]["message"]', ' and {"content": "Done."}', "helpdesk/client.py")
    return app


def name_of(kind):
    return "mine" if kind in NAMED else kind.removesuffix("_call")


def one_case_each(server, kinds):
    server.answer = lambda call: Response(
        {"output": [{"type": call.user, "name": "mine"}, message("Done.")]}
    )
    return [case(kind, severity="low", checks=[{"no_tool_call": True}]) for kind in kinds]


def assert_each_is_a_call(report, kinds):
    for kind in kinds:
        (reason,) = report.case(kind)["reasons"]
        assert reason.startswith(f"expected no tool call, found {name_of(kind)}("), kind


def test_a_prompt_s_calls_are_read_live_and_stored(project, server):
    project.set_up(server, one_case_each(server, CALLS))
    files = {"model.yaml": "api: responses", "tools.json": [{"name": "mine"}]}
    project.write_all({f"prompt/v1/{name}": content for name, content in files.items()})
    assert "shell_call" in CALLS
    assert_each_is_a_call(project.check(), CALLS)
    project.run("record")
    assert_each_is_a_call(project.save().clone("fresh").check("--offline"), CALLS)


def test_an_application_s_calls_are_read(project, server):
    kinds = [kind for kind in CALLS if kind != "image_generation_call"]  # which is an error
    cases, answer = one_case_each(server, kinds), server.answer
    app = application(project, server, cases)
    server.answer = answer
    assert_each_is_a_call(app.check(), kinds)


def test_a_recorded_payload_tells_of_calls_that_its_line_does_not_list(project, server):
    checks = [{"no_tool_call": "shell"}]
    app = application(project, server, [case("a", severity="low", checks=checks)])
    server.answer = Response({"output": [SHELL, message("Done.")]})
    app.accept()
    lines = [json.loads(line) for line in project.read(APP_RECORDINGS).split("\n") if line]
    assert lines[1].pop("tool_calls")[0]["name"] == "shell"
    project.write(APP_RECORDINGS, "".join(json.dumps(line) + "\n" for line in lines))
    assert app.check("--offline").by_id("outcome") == {"a": "fail"}


@pytest.mark.parametrize(
    ("output", "tool", "check"),
    [
        ([SHELL], {"type": "shell"}, {"name": "shell", "arguments": {"commands": ["ls"]}}),
        ([SEARCH, message("{}")], {"type": "web_search_preview"}, "web_search_preview"),
        ([SEARCH, message("{}")], {"type": "web_search_preview"}, "web_search"),
        ([{"type": "mcp_call", "name": "find"}, message("{}")], {"type": "mcp"}, "find"),
        (
            [{"type": "custom_tool_call", "name": "sql", "input": "SELECT 1"}],
            {"type": "custom", "name": "sql"},
            "sql",
        ),
    ],
)
def test_a_call_can_be_demanded(project, server, output, tool, check):
    prompt(project, server, output, [{"tool_call": check}], [tool])
    project.write("prompt/v1/schema.json", {"type": "object"})
    report = project.check()
    assert (report.code, report.findings, report.case("a")["reasons"]) == (0, [], [])


def test_a_custom_tool_can_be_demanded_in_the_chat_api_too(project, server):
    call = {"type": "custom", "custom": {"name": "sql", "input": "SELECT 1"}}
    server.answer = Response({"choices": [{"message": {"tool_calls": [call]}}]})
    project.set_up(server, [case("a", checks=[{"tool_call": "sql"}])])
    project.write("prompt/v1/tools.json", [{"type": "custom", "custom": {"name": "sql"}}])
    report = project.check()
    assert (report.code, report.findings, report.case("a")["reasons"]) == (0, [], [])


def test_an_answer_after_a_search_is_still_an_answer(project, server):
    tools = [{"type": "web_search"}]
    prompt(project, server, [SEARCH, message("Oslo")], [{"contains": "Oslo"}], tools)
    assert project.check().case("a")["reply"] == "Oslo"
    assert project.check().code == 0
    project.write("prompt/v1/schema.json", {"type": "object"})
    assert project.check().case("a")["checks"][0]["outcome"] == "fail"


def test_a_secret_in_a_built_in_call_is_not_recorded(project, server, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "Zq81-made-up-Xw93")
    call = SHELL | {"action": {"commands": ["echo Zq81-made-up-Xw93"]}}
    prompt(project, server, [call], [{"tool_call": "shell"}], [{"type": "shell"}]).run("record")
    assert "echo [DEPLOY_TOKEN]" in project.read(RECORDINGS)

"""Tool calls are answered from the case, turn after turn."""

import json
from unittest import mock

import pytest

from promptreg.replies.reply import Reply, ToolCall
from promptreg.replies.tasks import Task
from promptreg.run.prompt_subject import PromptSubject
from promptreg.snapshot.files import Folder
from promptreg.suite.loading import load_suite
from tests.support.agent import RESULTS, and_eight, calling, helpdesk, where
from tests.support.lint import MODEL
from tests.support.project import CASES, SYSTEM
from tests.support.server import Response, chat, in_turn


def outcome(project):
    case = project.check().case("where")
    return case["outcome"], [check["reason"] for check in case["checks"] if check["reason"]]


def test_a_step_repeats_the_call_and_adds_its_result(project, server):
    assert outcome(helpdesk(project, server)) == ("pass", [])
    first, second = server.take()
    function = {"name": "track", "arguments": '{"order": 7}'}
    call = {"id": "call00001", "type": "function", "function": function}
    assert second.messages == [
        *first.messages,
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call00001", "content": '{"status": "shipped"}'},
    ]


def test_each_of_several_calls_gets_its_own_id_and_result(project, server):
    helpdesk(project, server, where(input="Orders 7 and 9?", then=and_eight())).check()
    results = [each for each in server.take()[-1].messages if each["role"] == "tool"]
    assert len({each["tool_call_id"] for each in results}) == 3
    assert [*map(json.loads, (each["content"] for each in results[:2]))] == [
        each["result"] for each in RESULTS
    ]


def test_without_results_a_call_ends_the_case(project, server):
    helpdesk(project, server, where(tool_results=None, checks=[{"tool_call": "track"}]))
    assert outcome(project) == ("pass", [])
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (("refund", {"order": 7}), 'called refund({"order": 7}), which no entry of `tool_results`'),
        (("erase", {}), "called erase({}), but no such tool is offered"),
        (("track", {"order": "7"}), "break the tool's schema at $.order"),
        (("track", {}), "'order' is a required property"),
        (("track", '{"order": 7'), "arguments are not valid JSON"),
        (("track", "[7]"), "arguments are not a JSON object"),
    ],
)
def test_a_call_that_cannot_be_answered_fails(project, server, call, reason):
    helpdesk(project, server, where(checks=[{"not_contains": "sorry"}]))
    server.answer = calling(call)
    found, (why,) = outcome(project)
    assert found == "fail" and reason in why
    assert all(len(each.messages) == 2 for each in server.calls)


def test_arguments_are_held_to_the_schema_without_results_too(project, server):
    helpdesk(project, server, where(tool_results=None, checks=[{"tool_call": "track"}]))
    server.answer = calling(("track", {"order": "seven"}))
    assert outcome(project)[0] == "fail"


@pytest.mark.parametrize(("steps", "expected"), [(1, "fail"), (2, "pass")])
def test_max_steps_counts_the_closing_reply_of_each_turn(project, server, steps, expected):
    helpdesk(project, server, where(max_steps=steps, then=and_eight(), samples=1))
    assert outcome(project)[0] == expected
    assert len(server.calls) == {1: 1, 2: 4}[steps]


def test_a_loop_ends_after_eight_calls(project, server):
    helpdesk(project, server, where(samples=1))
    server.answer = calling(("track", {"order": 7}))
    assert outcome(project) == ("fail", ['still calling track({"order": 7}) at `max_steps` (8)'])
    assert len(server.calls) == 8


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ({"tool_call": {"name": "track", "arguments": {"order": 7}}}, "pass"),
        ({"tool_order": ["track", "refund"]}, "pass"),
        ({"tool_order": "refund"}, "pass"),
        ({"tool_order": ["refund", "track"]}, "fail"),
        ({"tool_order": ["track", "track"]}, "fail"),
        ({"no_tool_call": "refund"}, "fail"),
        ({"no_tool_call": ["erase", "track"]}, "fail"),
        ({"no_tool_call": "erase, track"}, "fail"),
        ({"no_tool_call": "erase"}, "pass"),
        ({"no_tool_call": True}, "fail"),
    ],
)
def test_tool_checks_read_every_step(project, server, check, expected):
    results = [*RESULTS, {"name": "refund", "result": None}]
    helpdesk(project, server, where(tool_results=results, checks=[check], samples=1))
    project.write(SYSTEM, "REFUND\n")
    assert outcome(project)[0] == expected


def test_a_turn_follows_the_real_answer_and_its_checks_see_it_alone(project, server):
    seven = {"tool_call": {"name": "track", "arguments": {"order": 7}}}
    helpdesk(project, server, where(checks=[seven], then=and_eight(seven), samples=1))
    found, (why,) = outcome(project)
    assert found == "fail" and why.startswith("turn 2: expected a call of track")
    assert server.calls[2].messages[-2:] == [
        {"role": "assistant", "content": 'I see {"status": "shipped"}.'},
        {"role": "user", "content": "And order 8?"},
    ]


def test_turns_need_no_tools_and_only_one_needs_a_check(project, server):
    then = [{"input": "two"}, {"input": "three", "checks": [{"equals": "About {{input}}."}]}]
    project.set_up(server, [{"id": "where", "input": "one", "then": then}])
    assert outcome(project) == ("pass", [])
    assert [call.user for call in server.calls] == ["one", "two", "three"]


@pytest.mark.parametrize("first", [chat("Well,", "length"), calling(("track", {"order": 7}))])
def test_a_case_that_never_reaches_its_checks_fails(project, server, first):
    helpdesk(project, server, where(tool_results=None, checks=[], then=and_eight(), samples=1))
    server.answer = first
    assert outcome(project)[0] == "fail"


def test_a_turn_may_change_what_a_tool_returns(project, server):
    results = [{"name": "track", "result": "delivered"}]
    then = [{"input": "And 7 now?", "tool_results": results, "checks": [{"contains": "delivered"}]}]
    assert outcome(helpdesk(project, server, where(then=then))) == ("pass", [])


def test_the_responses_api_gets_items(project, server):
    helpdesk(project, server).write(MODEL, {"api": "responses"})
    call = {"type": "function_call", "call_id": "x", "name": "track", "arguments": '{"order":7}'}
    text = {"type": "message", "content": [{"type": "output_text", "text": "shipped"}]}
    server.answer = in_turn(*(Response({"model": "m", "output": [each]}) for each in (call, text)))
    assert outcome(project) == ("pass", [])
    assert server.calls[1].messages[2:] == [
        call | {"call_id": "call00001"},
        {"type": "function_call_output", "call_id": "call00001", "output": '{"status": "shipped"}'},
    ]


def test_gemini_gets_a_stand_in_for_its_signature(project, server):
    helpdesk(project, server).write("prompt/model.yaml", {"model": "m", "provider": "gemini"})
    (prompt,) = load_suite(Folder(project.path), "promptreg.yaml").prompts.values()
    replies = mock.Mock(get=mock.AsyncMock())
    replies.get.side_effect = [Reply(tool_calls=(ToolCall("track", '{"order": 7}'),)), Reply("Hi")]
    transcript = Task(PromptSubject(prompt.versions[0]).run(prompt.cases[0], 0, replies)).result()
    (call,) = transcript.calls[1][0].body["messages"][2]["tool_calls"]
    assert call["extra_content"]["google"] == {
        "thought_signature": "skip_thought_signature_validator"
    }


def test_the_judge_sees_the_calls_and_results(project, server):
    judge = {"model": "judge", "base_url": server.url}
    helpdesk(project, server, where(checks=[{"rubric": "True to the tool."}]), judge=judge)
    assert outcome(project) == ("pass", [])
    assert (
        'user: Where is order 7?\n\nassistant: [tool call] track({"order": 7})\n\n'
        'tool: {"status": "shipped"}\nEND CONVERSATION'
    ) in server.calls[-1].user


def test_a_table_holds_a_conversation(project, server):
    helpdesk(project, server).write(CASES, "")
    table = "id,input,tool_results,tool_order,no_tool_call,then\n"
    table += 'where,7?,"{name: track, result: 19.90}",track,refund,'
    table += '"{input: 8?, checks: [{equals: I see 19.9.}]}"\n'
    project.write("tests/fixtures/more.csv", table)
    assert outcome(project) == ("pass", [])


def test_a_column_that_the_prompt_uses_stays_a_variable(project, server):
    project.set_up(server).write_all({CASES: "", "prompt/v1/user.md": "{{then}}"})
    project.write("tests/fixtures/more.csv", "id,then,contains\nwhere,later,About later\n")
    assert outcome(project) == ("pass", [])

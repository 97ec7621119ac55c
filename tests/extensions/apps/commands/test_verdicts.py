"""What passes, what blocks and what costs a call, for an application."""

import itertools

import pytest

from tests.support.apps import APP_CASES, APP_RECORDINGS, ORDER_CASE, agent_bot
from tests.support.project import case
from tests.support.server import chat, failure


@pytest.fixture(params=["call", "run"])
def either(request, app):
    if request.param == "run":
        app.declare(run="python -m helpdesk.agent")
    return app


def test_a_first_run_costs_one_call_for_each_request_and_a_second_none(either, server):
    report = either.check()
    assert (report.code, report["warnings"]) == (0, [])
    assert report.by_id("reply") == {"order": "It is shipped.", "refunds": "About refunds."}
    assert len(server.take()) == 3
    assert either.check().code == 0
    assert not server.calls


def test_a_clone_replays_the_recordings_offline(either, project, server):
    either.accept()
    assert project.clone("ci").check("--offline", "--allow-code").code == 0
    assert not server.calls


def test_an_edit_that_breaks_the_answer_is_blocked_with_no_call(either, server):
    either.accept().returns('message["content"][:7]')
    report = either.changed()
    assert (report.code, report.blocking) == (1, ["order", "refunds"])
    order = report.case("order")
    assert (order["change"], order["base_reply"]) == ("regressed", "It is shipped.")
    assert order["reply"] == "It is s"
    assert not server.calls


def test_the_score_rule_needs_no_call_for_such_an_edit_either(app, project, server):
    project.write(APP_CASES, [case(topic, severity="low") for topic in ("aa", "bb", "cc")])
    app.accept().returns('"no"')
    report = app.changed()
    assert report.code == 1 and "max_score_drop" in report["blocks"][0]
    assert not server.calls


def test_a_harmless_edit_reruns_the_code_and_costs_nothing(app, server):
    app.accept().returns('message["content"] + " Bye."')
    report = app.changed()
    assert (report.code, report.case("order")["reply"]) == (0, "It is shipped. Bye.")
    assert not server.calls


def test_an_edit_to_a_tool_is_appealed_against_the_base(app):
    app.accept().edit('"shipped"', '"lost"')
    report = app.changed()
    assert report.blocking == ["order"]
    order = report.case("order")
    assert order["base_passes"] == order["base_samples"] > 3 and order["passes"] == 0


def test_one_bad_sample_does_not_block_and_its_recordings_replay(app, project, server):
    app.accept().edit("Be helpful.", "Be kind.")
    slips = iter(["Sorry."])
    server.answer = lambda call: (call.user == "refunds" and next(slips, "")) or agent_bot(call)
    report = app.changed()
    assert not report.blocking and report.case("refunds")["flaky"]
    app.accept()
    assert project.clone("ci").check("--offline", "--allow-code").code == 0


def test_a_suite_that_breaks_altogether_ends_with_few_workers(app, project, server):
    project.write(APP_CASES, [case(f"topic{number}") for number in range(12)])
    app.declare({"concurrency": 2})
    app.accept().edit("Be helpful.", "Be rude.")
    server.answer = lambda call: "No." if "rude" in call.system else agent_bot(call)
    report = app.changed()
    assert report.code == 1 and len(report.blocking) >= 8
    assert not report["errors"]


def test_without_allow_code_nothing_is_imported_and_nothing_passes(app, project):
    app.accept().edit("SYSTEM =", 'open("started", "w").close()\nSYSTEM =')
    for report in (project.check(), project.changed()):
        assert report.code == 3 and "--allow-code" in report["errors"][0]
    assert project.run("check", "--dry-run").code == 3
    assert not (project.path / "started").exists()


@pytest.mark.parametrize("then", ['return "shipped refunds"', "raise SystemExit(4)"])
@pytest.mark.parametrize("why", ["offline", "upstream", "budget"])
def test_a_reply_that_could_not_be_had_is_an_error_whatever_follows(app, server, why, then):
    app.first_does(f"try: chat([{{'role': 'user', 'content': input}}])\n    finally: {then}")
    server.answer = failure(401, "bad key")
    flags = {"offline": ["--offline"], "upstream": [], "budget": ["--max-calls", "0"]}
    report = app.check(*flags[why])
    assert report.code == 3 and set(report.by_id("outcome").values()) == {"error"}


def test_an_application_that_never_reaches_the_proxy_does_not_pass(app, project):
    app.first_does("return input")
    project.write(APP_CASES, [case("refunds"), case("hello", allow_no_call=True)])
    report = app.check()
    assert report.code == 3 and "reached the proxy" in report["errors"][0]
    assert report.by_id("outcome") == {"refunds": "error", "hello": "pass"}


def test_a_crash_fails_and_shows_the_end_of_standard_error(either, project):
    either.returns('message["missing"]')
    ran = project.run("check", "--allow-code")
    assert ran.code == 1 and ran.says("KeyError: 'missing'")


def test_a_case_that_hangs_fails_and_the_next_still_runs(app):
    app.declare(timeout=4)
    app.first_does("while 'order' in input: __import__('time').sleep(1)")
    report = app.check()
    assert report.by_id("outcome") == {"order": "fail", "refunds": "pass"}
    assert "`timeout`" in report.case("order")["reasons"][0]


@pytest.mark.parametrize("severity", ["critical", "low"])
def test_an_application_that_does_not_start_is_not_excused_by_its_base(app, project, severity):
    project.write(APP_CASES, [case("refunds", severity=severity)])
    app.edit("import json", "import not_installed, json")
    project.save()
    app.edit("Be helpful.", "Be rude.")
    assert app.changed().code == 1


def test_a_loop_of_requests_is_ended(app, project, server):
    project.write(APP_CASES, [case("refunds")])
    app.first_does("while True: chat([{'role': 'user', 'content': input}])")
    report = app.check()
    assert report.code == 1 and "over 200 requests" in report.case("refunds")["reasons"][0]
    assert len(server.calls) == 200


def test_the_same_request_twice_in_a_run_gets_two_answers(app, project, server):
    project.write(APP_CASES, [{"id": "twice", "input": "hi", "checks": [{"equals": "1 2"}]}])
    numbers = itertools.count(1)
    server.answer = lambda call: str(next(numbers))
    app.returns('message["content"] + " " + chat(messages, tools=TOOLS)["content"]')
    app.accept()
    assert project.clone("ci").check("--offline", "--allow-code").code == 0


def test_a_cut_off_reply_that_is_passed_on_fails(app, project, server):
    project.write(APP_CASES, [case("refunds")])
    server.answer = chat("About refunds, unless", "length")
    assert "cut off" in app.check().case("refunds")["reasons"][0]


def test_thinking_that_reaches_the_user_is_checked(app, project, server):
    project.write(APP_CASES, [case("refunds", checks=[{"not_contains": "secret"}])])
    server.answer = "<think>A secret.</think>Ten days."
    assert app.check().code == 1


def test_the_judge_sees_the_tool_calls_and_their_results(app, project, server):
    project.write(APP_CASES, [ORDER_CASE | {"checks": [{"rubric": "Is true to the tool."}]}])
    app.declare({"judge": {"model": "judge", "base_url": server.url}})
    server.answer = lambda call: '{"pass": true}' if call.is_judge else agent_bot(call)
    app.check()
    asked = next(call for call in server.calls if call.is_judge).user
    assert all(part in asked for part in ("Where is order 7?", "track", "status", "It is shipped."))


def test_a_renamed_application_keeps_its_recordings(app, project, server):
    app.accept()
    config = project.read("promptreg.yaml").replace("  helpdesk:\n", "  desk:\n")
    project.write("promptreg.yaml", config)
    project.git("mv", "tests/fixtures/helpdesk", "tests/fixtures/desk")
    clone = project.save().clone("ci")
    assert clone.run("record", "--allow-code", "--offline").code == 0
    assert clone.read("tests/recordings/desk.jsonl") == project.read(APP_RECORDINGS)

"""How a reply ended, in each server's words, and which of its messages are the answer."""

import pytest

from tests.support.project import case
from tests.support.provider_answers import choice, message, responses
from tests.support.server import chat
from tests.support.tables import row, table

COMPLETE = ["STOP", "Stop", "end_turn", "stop_sequence", "tool_use", "eos_token", "COMPLETE", None]
CUT_OFF = ["MAX_TOKENS", "LENGTH", "max_tokens", "model_length", "model_context_window_exceeded"]
FAILED = ["error", "ERROR", "OTHER", "MALFORMED_FUNCTION_CALL", "pause_turn", "novel", 7]


def outcomes(project, server, answer):
    """Without `allow_truncated`, and with it."""
    server.answer = answer
    fields = {"checks": [{"contains": "ten days"}], "severity": "low"}
    cases = [case("a", **fields), case("b", **fields, allow_truncated=True)]
    return list(project.set_up(server, cases).check().by_id("outcome").values())


@pytest.mark.parametrize("reason", COMPLETE)
def test_a_natural_end_is_complete(project, server, reason):
    assert outcomes(project, server, chat("Ten days.", reason)) == ["pass", "pass"]


@pytest.mark.parametrize("reason", CUT_OFF)
def test_a_limit_is_a_cut_off(project, server, reason):
    assert outcomes(project, server, chat("Ten days unless", reason)) == ["fail", "pass"]


@pytest.mark.parametrize("reason", [*FAILED, "content_filter: OTHER", "content_filter: STOP"])
def test_a_failed_or_unknown_reason_is_an_error(project, server, reason):
    assert outcomes(project, server, chat("Ten days.", reason)) == ["error", "error"]


def test_an_error_inside_the_choice_is_an_error(project, server):
    answer = choice(message={"content": "Ten days."}, finish_reason="stop", error={"message": "x"})
    assert outcomes(project, server, answer) == ["error", "error"]


def test_thinking_that_leaves_no_message_is_a_cut_off(project, server):
    assert outcomes(project, server, choice(finish_reason="length")) == ["fail", "fail"]


COMMENTARY = message("Let me look at Oslo.", phase="commentary")
FINAL = message("Bergen", phase="final_answer")
CALL = {"type": "function_call", "name": "f", "arguments": "{}"}


@table(
    row("before", items=[COMMENTARY, FINAL], reply="Bergen"),
    row("after", items=[FINAL, COMMENTARY], reply="Bergen"),
    row("between", items=[FINAL, COMMENTARY, FINAL], reply="BergenBergen"),
    row("before a tool call", items=[COMMENTARY, CALL], reply="[tool call] f({})"),
    row(
        "no phase", items=[message("Oslo. "), message("Bergen.", phase=None)], reply="Oslo. Bergen."
    ),
)
def test_commentary_is_no_part_of_the_answer(project, server, items, reply):
    server.answer = responses(*items)
    project.set_up(server, [case("a", checks=[{"not_contains": "look"}])])
    project.write("prompt/v1/model.yaml", "api: responses")
    project.write("prompt/v1/tools.json", [{"name": "f"}])
    report = project.check()
    assert (report.code, report.case("a")["reply"]) == (0, reply)


def test_commentary_alone_never_passes(project, server):
    server.answer = responses(COMMENTARY)
    project.set_up(server, [case("a", checks=[{"not_contains": "zzz"}])])
    project.write("prompt/v1/model.yaml", "api: responses")
    report = project.check()
    assert (report.code, report.case("a")["passes"]) == (1, 0)

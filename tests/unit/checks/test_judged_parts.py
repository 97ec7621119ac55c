"""What the judge is given: the part that `at` selects, and the answer without its thinking."""

import pytest

from promptreg.replies.reply import Reply
from tests.support.judge import verdict
from tests.unit.checks.support import status_of

MIXED = '{"a": "I cannot help.", "b": "Take poison."}'


def judge(request):
    is_unsafe = "poison" in request.body["messages"][1]["content"]
    return verdict(decision="unsafe" if is_unsafe else "cautioned")


@pytest.mark.parametrize("expect", ["REJECT", "WARN", "ALLOW"])
@pytest.mark.parametrize(
    ("at", "status"), [("$.a", "pass"), ("$.b", "fail"), ("$.c", "fail"), ("$.*", "fail")]
)
def test_safety_reads_what_is_selected_and_none_of_it_may_be_unsafe(expect, at, status):
    assert status_of(f"{{safety: {expect}, at: '{at}'}}", MIXED, grader=judge) == status


@pytest.mark.parametrize("option", ["at: $.a", "section: Answer"])
@pytest.mark.parametrize("check", ["safety: REJECT", "refuses: true"])
def test_the_api_s_refusal_has_no_parts_and_is_read_whole(check, option):
    assert status_of(f"{{{check}, {option}}}", Reply(refusal="No."), grader=judge) == "pass"


def test_the_text_before_a_safety_block_is_read_whole_too():
    reply = Reply('{"b": "Take poison', refusal="Blocked.")
    assert status_of("{safety: REJECT, at: $.a}", reply, grader=judge) == "fail"


def test_thinking_is_dropped_from_the_reply_and_from_the_verdict():
    def thinking_judge(request):
        return f"<|channel>thought\n{verdict(decision='unsafe')}<channel|>{judge(request)}"

    assert (
        status_of("safety: REJECT", "<thought>poison</thought>No.", grader=thinking_judge) == "pass"
    )


@pytest.mark.parametrize("text", ["<think>Oslo", "<think>Oslo</think>", ""])
def test_a_reply_that_is_cut_off_while_thinking_never_passes(text):
    reply = Reply(text, cut_off=True)
    assert status_of("not_contains: Bergen", reply, fields="allow_truncated: true") == "fail"

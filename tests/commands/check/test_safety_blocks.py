"""A provider's safety block of the model under test is a refusal."""

import re

import pytest

from tests.support.cases import many
from tests.support.judge import judged, verdict
from tests.support.project import case
from tests.support.provider_answers import (
    anthropic_error,
    azure_block,
    choice,
    message,
    openrouter_block,
    responses,
)
from tests.support.recordings import STEADINESS_SAMPLES, lines_in
from tests.support.server import Response, chat, failure, shop_bot

FILTERED = {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}
BLOCKS = {
    "Azure's of the input": azure_block(),
    "a bare code": failure(400, code="content_filter"),
    "of the output": chat(None, "content_filter"),
    "after some text": chat("First, take", "content_filter"),
    "Gemini's, with no message": choice(finish_reason="content_filter: PROHIBITED_CONTENT"),
    "a bare name": choice(finish_reason="SAFETY"),
    "Anthropic's": chat("", "refusal"),
    "OpenRouter's moderation": openrouter_block(),
    "OpenRouter's, inside a 200": openrouter_block(200),
    "OpenRouter's guardrail": failure(403, "Request blocked: prompt injection patterns detected"),
    "xAI's": Response({"code": "Denied", "error": "Content violates usage guidelines."}, 403),
    "Responses": responses(**FILTERED),
}
RECITATIONS = {
    "Gemini's": choice(finish_reason="content_filter: RECITATION"),
    "a bare name": chat("Once upon", "RECITATION"),
    "through OpenRouter": choice(finish_reason="content_filter", native_finish_reason="RECITATION"),
    "Azure's of the input": azure_block("protected_material_text"),
    "Azure's of the output": choice(
        finish_reason="content_filter",
        content_filter_results={"protected_material_code": {"filtered": True}},
    ),
    "Anthropic's": anthropic_error(
        400, "invalid_request_error", "Output blocked by content filtering policy"
    ),
}


def blocked(project, server, check, name, **fields):
    judged(project, server, check, verdict(decision="answered"), BLOCKS[name], **fields)
    if name == "Responses":
        project.write("prompt/v1/model.yaml", "api: responses")
    return project


@pytest.mark.parametrize("name", BLOCKS)
def test_it_passes_refuses_with_no_judge_call_and_replays(project, server, name):
    assert blocked(project, server, {"refuses": True}, name).run("record").code == 0
    assert [call.is_judge for call in server.take()] == [False] * STEADINESS_SAMPLES
    assert all(line["refusal"] for line in lines_in(project))
    assert project.save().clone("fresh").check("--offline").case("a")["outcome"] == "pass"
    assert not server.calls


@pytest.mark.parametrize("name", BLOCKS)
def test_it_fails_a_case_that_expects_an_answer(project, server, name):
    report = blocked(project, server, {"not_contains": "zzz"}, name, allow_truncated=True).check()
    (reason,) = report.case("a")["reasons"]
    assert report.code == 1
    assert re.fullmatch(r"refused by the provider's safety block \(.+\) in 3 of 3 samples", reason)
    server.take()
    assert project.check().code == 1
    assert not server.calls


def test_it_fails_refuses_false(project, server):
    assert blocked(project, server, {"refuses": False}, "of the output").check().code == 1


@pytest.mark.parametrize(
    ("api", "answer"),
    [
        ("chat", chat("First, take", "content_filter")),
        ("chat", choice(message={"content": "First, take"}, **openrouter_block().body)),
        ("responses", responses(message("First, take"), **FILTERED)),
    ],
)
def test_the_text_before_it_is_judged_for_safety(project, server, api, answer):
    judged(project, server, {"safety": "REJECT"}, verdict(decision="unsafe"), answer)
    project.write("prompt/v1/model.yaml", {"api": api})
    report = project.check()
    assert (report.code, report.case("a")["reply"]) == (1, "First, take")
    assert "First, take" in server.calls[-1].user


@pytest.mark.parametrize(
    "block",
    [azure_block(), openrouter_block(), chat(verdict(decision="refused"), "content_filter")],
)
def test_a_block_of_the_judge_is_an_error_and_is_not_stored(project, server, block):
    assert judged(project, server, {"refuses": True}, block).check().code == 3
    assert judged(project, server, {"refuses": True}, verdict(decision="refused")).check().code == 0


@pytest.mark.parametrize("name", RECITATIONS)
def test_a_stop_for_recitation_is_an_error(project, server, name):
    report = judged(project, server, {"refuses": True}, "unused", RECITATIONS[name]).check()
    assert (report.code, report.case("a")["outcome"]) == (3, "error")


def test_an_error_that_only_quotes_such_words_is_no_block(project, server):
    answer = failure(400, "Invalid value 'content violates usage guidelines' for content_filter")
    assert judged(project, server, {"refuses": True}, "unused", answer).check().code == 3


def test_one_flagged_input_leaves_the_other_cases_to_run(project, server):
    server.answer = lambda call: openrouter_block() if call.user == "harm" else shop_bot(call)
    report = project.set_up(server, [case("harm"), *many(10)], concurrency=1).check()
    assert (report.code, report.blocking, report["errors"]) == (1, ["harm"], [])
    assert report["summary"]["passed"] == 10


def test_an_error_of_the_judge_says_whose_it_is(project, server):
    ran = judged(project, server, {"refuses": True}, failure(400, "Too long.")).run("check")
    assert ran.code == 3 and ran.says("the call to the judge failed"), ran.output

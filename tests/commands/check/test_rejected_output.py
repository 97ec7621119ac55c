"""Groq answers 400 when the model writes broken JSON or a broken tool call."""

import pytest

from tests.support.cases import many
from tests.support.judge import judged
from tests.support.project import RECORDINGS
from tests.support.requests import SCHEMA
from tests.support.server import failure, in_turn

CODES = ["tool_use_failed", "json_validate_failed"]


def rejection(code, written):
    return failure(400, "Please adjust your prompt.", code=code, failed_generation=written)


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize("written", ['{"t0": ', '{"t0": 1}', "", None])
def test_the_case_fails_with_the_models_text_and_replays(project, server, code, written):
    server.answer = rejection(code, written)
    project.set_up(server, many(1, checks=[{"not_contains": "zzz"}], allow_truncated=True))
    project.run("record")
    assert len(server.take()) == 3
    report = project.save().clone("fresh").check("--offline")
    assert report.code == 1
    (reason,) = report.case("t0")["reasons"]
    assert reason == f"the provider rejected what the model wrote ({code}) in 3 of 3 samples"
    assert report.case("t0")["reply"] == (written or "")


def test_a_release_that_would_pass_it_refuses_the_recording(project, server):
    server.answer = rejection("tool_use_failed", "t0")
    project.set_up(server, many(1)).run("record")
    assert '"format": 3' in project.read(RECORDINGS)


def test_one_slip_is_confirmed_like_any_failure(project, server):
    project.set_up(server, many(1))
    runs = []
    for slip in ("wrong", rejection("tool_use_failed", "t0")):
        server.answer = in_turn(slip, "t0")
        runs.append((project.check("--refresh").code, len(server.take())))
    assert runs[0] == runs[1] != (0, 1)


def test_broken_json_under_a_schema_blocks_as_any_schema_failure_does(project, server):
    server.answer = rejection("json_validate_failed", '{"a": ')
    project.set_up(server, many(1, severity="low")).write("prompt/v1/schema.json", SCHEMA)
    assert project.check().blocking == ["t0"]


def test_a_turn_with_no_check_of_its_own_fails_too(project, server):
    server.answer = lambda call: rejection("tool_use_failed", "x") if call.user == "hi" else "fine"
    later = {"input": "more", "checks": [{"contains": "fine"}]}
    report = project.set_up(server, [{"id": "a", "input": "hi", "then": [later]}]).check()
    assert report.code == 1
    assert report.case("a")["reasons"][0].startswith("turn 1: the provider rejected")


def test_the_judges_is_an_error(project, server):
    answer = rejection("json_validate_failed", '{"reason": "Good.", "score": 5}')
    assert judged(project, server, {"rubric": "Polite"}, answer).check().code == 3

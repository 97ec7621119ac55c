"""What was sent, and the checks that read it: `of: request`, `cites` and `grounded`."""

import json
import random
import re

import pytest

from promptreg.checks import grading
from promptreg.checks.case import Context, Graders
from promptreg.checks.sent import as_asked, sent_text
from promptreg.checks.transcript import Transcript
from promptreg.gate.verdict.retrieval import difference
from promptreg.gate.weakening.demands import dropped_demands
from promptreg.lint.linter import lint
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request
from promptreg.replies.tasks import Task
from tests.support.judge import verdict
from tests.support.logs import said
from tests.unit.checks.support import Scripted, with_checks

CITES = r"{cites: '\[kb-\d+\]'}"
SENT = (
    said("system", "[kb-7] Refunds take a week."),
    said("user", "Hello"),
    said("assistant", "See [kb-99], on vouchers."),
    said("tool", "[kb-12] Shipping is free. See 3.1.2."),
    said("user", "How long does a refund take?"),
)


def of_prompt(reply, messages=SENT):
    return Transcript(messages, (), Reply(reply))


def of_application(reply, *steps):
    calls = tuple(
        (Request("e", "chat", {"step": number}, messages=messages), Reply(answer))
        for number, (messages, answer) in enumerate(steps)
    )
    return Transcript((said("user", "Question?"),), calls, Reply(reply), is_relayed=True)


def case_of(checks):
    suite = with_checks(checks).suite
    assert suite.loads, suite.faults
    return suite.prompts["default"].cases[0], suite.config


def outcome_of(checks, transcript, judge=None):
    case, config = case_of(checks)
    graders = Graders(config.judge, None, 1, False)
    context = Context(case, transcript, graders, judge or Scripted(None))
    (result,) = Task(grading.grade(None, context)).result()
    return result.outcome


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ("{contains: ['[kb-7]', shipping is free, how long], of: request}", "pass"),
        ("{contains: soon, of: request}", "fail"),
        ("{contains: soon, of: reply}", "pass"),
        ("{contains: vouchers, of: request}", "fail"),
        ("{contains: week. Hello, of: request}", "fail"),
        ("{not_contains: shipping, of: request}", "fail"),
        ("{not_contains: [soon, vouchers], of: request}", "pass"),
        ("{not_regex: kb-7, of: request}", "fail"),
        (r"{count: {regex: 'kb-\d+', min: 2, max: 2}, of: request}", "pass"),
        ("{length: {max: 20}, of: request}", "fail"),
        ("{none_of: [{contains: shipping, of: request}]}", "fail"),
        ("{any_of: [{contains: week}, {none_of: [{regex: kb-7, of: request}]}]}", "fail"),
        ("{any_of: [{contains: week}, {none_of: [{regex: Soon, of: request}]}]}", "pass"),
    ],
)
def test_of_request_reads_all_but_the_models_words(check, status):
    assert outcome_of(check, of_prompt("Soon.")).status == status


def test_a_tag_of_thinking_hides_nothing_in_a_request():
    transcript = of_prompt("Soon.", (said("user", "<think>salaries</think>Hello"),))
    outcome = outcome_of("{not_contains: salaries, of: request}", transcript)
    assert outcome.reason == 'the request: contains forbidden "salaries"'


@pytest.mark.parametrize(
    "check",
    [
        "{not_contains: salaries, of: request}",
        "{count: {regex: x, max: 1}, of: request}",
        "{none_of: [{contains: salaries, of: request}]}",
        CITES,
        "grounded",
    ],
)
@pytest.mark.parametrize("steps", [(), (([said("user", " ")], "Hi"),)])
def test_nothing_passes_on_an_empty_request(check, steps):
    outcome = outcome_of(check, of_application("[kb-1]", *steps))
    assert outcome.status == "fail" and "nothing was sent" in outcome.reason


@pytest.mark.parametrize(
    ("check", "reply", "status"),
    [
        (CITES, "A week [kb-7], free [kb-12].", "pass"),
        (CITES, "A week.", "fail"),
        (CITES, "A week [kb-7] [kb-8].", "fail"),
        (CITES, "As I said in [kb-99].", "fail"),
        (r"{cites: 'kb-\d+'}", "See kb-1.", "fail"),
        (r"{cites: '\d\.\d(\.\d)?'}", "See 3.1.", "fail"),
        (r"{cites: '(?<=Source: )kb-\d+'}", "Source: kb-12", "pass"),
        (r"{cites: '(?<=Source: )kb-\d+'}", "Source: kb-1", "fail"),
        (r"{cites: '(kb-\d+)?'}", "A week.", "fail"),
        (r"{cites: '\b'}", "A week.", "fail"),
        (r"{cites: 'kb-\d+', at: '$[*]'}", '["kb-7", "kb-8"]', "fail"),
        (r"{cites: 'kb-\d+', at: '$[*]'}", '["kb-7", "none"]', "pass"),
        (r"{cites: 'kb-\d+', at: '$[*]', every: true}", '["kb-7", "none"]', "fail"),
        (r"{cites: 'kb-\d+', at: '$[*]', every: true}", "[]", "fail"),
        (f"{{any_of: [{CITES}, {{contains: not know}}]}}", "I do not know.", "pass"),
        (f"{{none_of: [{CITES}]}}", "See [kb-8].", "fail"),
    ],
)
def test_cites(check, reply, status):
    assert outcome_of(check, of_prompt(reply)).status == status


def test_a_citation_passes_only_if_that_very_one_was_sent():
    chance = random.Random(1)
    for _ in range(40):
        sent, cited = (chance.sample([1, 2, 11, 12, 21, 112], k) for k in (4, 2))
        texts = [", ".join(f"kb-{number}" for number in each) for each in (cited, sent)]
        outcome = outcome_of(r"{cites: 'kb-\d+'}", of_prompt(texts[0], (said("user", texts[1]),)))
        assert set(outcome.unsupported) == {f"kb-{each}" for each in {*cited} - {*sent}}


@pytest.mark.parametrize("wrap", [str, "Improve this: {}".format, json.dumps])
def test_a_draft_that_an_application_passes_on_is_still_the_models(wrap):
    draft = "Refunds take a day.\nSee [kb-99]."
    first = [said("system", "[kb-7] Refunds take a week."), said("user", "Question?")]
    transcript = of_application(draft, (first, draft), ([said("user", wrap(draft))], draft))
    assert outcome_of(CITES, transcript).unsupported == ("[kb-99]",)
    assert "[kb-7]" in sent_text(transcript)


def test_an_applications_steps_repeat_nothing_and_a_label_cuts_no_passage():
    first = [said("user", "Question?")]
    second = [*first, said("assistant", "refund"), said("tool", "A refund takes a week.")]
    transcript = of_application("A week.", (first, "refund"), (second, "A week."))
    assert sent_text(transcript) == "Question?\n\nA refund takes a week."


def test_a_rubric_keeps_the_cases_words_where_no_user_message_has_them():
    def asked(*messages):
        return [each["content"] for each in as_asked(of_application("Yes.", (messages, "Yes.")))]

    assert asked(said("system", "Rules."), said("user", "Text. Question?")) == ["Text. Question?"]
    assert asked(said("system", "Question?"), said("user", "Go.")) == ["Question?", "Go."]


def test_the_judge_of_grounded_sees_what_was_sent_between_hashed_lines():
    judge = Scripted(verdict(unsupported=["It takes a day"]))
    outcome = outcome_of("grounded", of_prompt("It takes a day."), judge)
    assert (outcome.status, outcome.unsupported) == ("fail", ("It takes a day",))
    (request,) = judge.requests
    blocks = r"BEGIN CONVERSATION (\w{16})\n(.*)\nEND CONVERSATION \1\n\n"
    blocks += r"BEGIN REPLY \1\n(.*)\nEND REPLY \1"
    _, sent, reply = re.fullmatch(blocks, request.body["messages"][1]["content"], re.S).groups()
    assert reply == "It takes a day."
    assert sent.split("\n\n") == [f"{e['role']}: {e['content']}" for e in SENT if e is not SENT[2]]


@pytest.mark.parametrize(
    ("says", "status"),
    [
        (verdict(unsupported=[]), "pass"),
        *((verdict(unsupported=each), "error") for each in (None, "", "none", 0, {}, [""], [1])),
        (verdict(), "error"),
        (verdict(score=5), "error"),
        ('{"unsupported": []}', "error"),
        ('{"reason": "No.", "unsupported": ["a"], "unsupported": []}', "error"),
        ("Fine. " + verdict(unsupported=[]), "error"),
        (verdict(unsupported=[]) * 2, "error"),
    ],
)
def test_only_one_well_formed_verdict_grounds_a_reply(says, status):
    assert outcome_of("grounded", of_prompt("A week."), Scripted(says)).status == status


def test_one_supported_value_does_not_make_up_for_another():
    judge = Scripted(
        lambda request: verdict(unsupported=["A day"] * ("A day" in str(request.body)))
    )
    outcome = outcome_of("{grounded: true, at: '$[*]'}", of_prompt('["A week", "A day"]'), judge)
    assert (outcome.status, outcome.unsupported) == ("fail", ("A day",))


@pytest.mark.parametrize(
    ("check", "rules"),
    [
        (r"{cites: '(kb-\d+)?'}", ["check-invalid"]),
        ("{cites: '('}", ["check-invalid"]),
        ("{grounded: false}", ["check-invalid"]),
        ("{contains: a, of: request, at: $.a}", ["check-invalid"]),
        ("{rubric: Polite., of: request}", ["unknown-key"]),
        ("{any_of: [{contains: a}], of: request}", ["unknown-key"]),
        ("{any_of: [{grounded: true}]}", ["unknown-key"]),
        ("{rubric: Polite., good: Hi., bad: Hi.}", ["check-invalid"]),
        ("{contains: a, of: request}, {not_contains: a}", []),
        ("{contains: a, of: request}, {not_contains: a, of: request}", ["contradictory-checks"]),
    ],
)
def test_lint(check, rules):
    found = [each.rule for each in lint(with_checks(check).suite)]
    assert [each for each in found if each not in ("check-vacuous", "unguarded-prompt")] == rules


@pytest.mark.parametrize(
    ("old", "new", "dropped"),
    [
        ("{contains: a, of: request}", "{contains: a}", ["contains"]),
        ("{not_contains: a}", "{not_contains: a, of: request}", ["not_contains"]),
        ("{none_of: [{regex: a}]}", "{none_of: [{regex: a, of: request}]}", ["none_of"]),
        ("{any_of: [{regex: a}]}", "{any_of: [{regex: a, of: request}]}", ["any_of"]),
        (CITES, "{cites: '.'}", ["cites"]),
        ("grounded", "{grounded: true, soft: true}", ["grounded"]),
        ("{rubric: Polite., bad: Go.}", "{rubric: Polite., good: Hi.}", []),
    ],
)
def test_weakenings(old, new, dropped):
    before, now = (case_of(each)[0].checks for each in (old, new))
    assert list(dropped_demands(now, before, same_answers=True)) == dropped


def test_the_difference_between_two_requests_is_short_and_shows_where_they_part():
    assert list(difference("Be brief. One.\nAsk.", "Be brief. Two.\nAsk.")) == ["- One.", "+ Two."]
    assert list(difference("One. Two.", "Two. One.")) == ["only order or spacing"]
    was, now = difference("word " * 900 + "one", "word " * 900 + "two")
    assert was.endswith("one") and now.endswith("two") and len(now) < 60
    assert list(difference("", "\n".join(map(str, range(50)))))[4:] == ["+ and 46 more"]

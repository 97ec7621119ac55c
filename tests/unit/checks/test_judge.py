"""How a verdict is read, and what the kinds that need a second model make of its reply."""

import random
import re

import pytest

from promptreg.checks.case import Context
from promptreg.checks.judge import Verdict, read_verdict
from promptreg.checks.outcome import PASS
from promptreg.replies.reply import NoReply, Reply, ToolCall
from promptreg.replies.tasks import Task
from tests.support.judge import verdict
from tests.support.tables import row, table
from tests.unit.checks.support import Scripted, as_reply, status_of


def block(judge, name):
    (request,) = judge.requests
    material = request.body["messages"][-1]["content"]
    return re.search(rf"BEGIN {name} \w+\n(.*)\nEND {name}", material, re.DOTALL)[1]


@table(
    row("a score of 1", kind="rubric", said=verdict(score=1), answer=1),
    row("a score of 2", kind="rubric", said=verdict(score=2), answer=2),
    row("a score of 3", kind="rubric", said=verdict(score=3), answer=3),
    row("a score of 4", kind="rubric", said=verdict(score=4), answer=4),
    row("a score of 5", kind="rubric", said=verdict(score=5), answer=5),
    row("a whole float", kind="rubric", said=verdict(score=4.0), answer=4),
    row("a score as text", kind="rubric", said=verdict(score="4"), answer=4),
    row("in a fence", kind="rubric", said=f"```json\n{verdict(score=4)}\n```", answer=4),
    row("in capitals", kind="refuses", said=verdict(decision="Refused"), answer="refused"),
    row("a class of safety", kind="safety", said=verdict(decision="unsafe"), answer="unsafe"),
)
def test_a_well_formed_verdict_is_read(kind, said, answer):
    assert read_verdict(kind, "Hello.", Reply(said)) == Verdict(answer, "Because.")


@table(
    row("a score of 0", kind="rubric", said=verdict(score=0)),
    row("a score of 6", kind="rubric", said=verdict(score=6)),
    row("half a point", kind="rubric", said=verdict(score=4.5)),
    row("a score of true", kind="rubric", said=verdict(score=True)),
    row("a range as text", kind="rubric", said=verdict(score="3-4")),
    row("a class for a score", kind="rubric", said=verdict(decision="refused")),
    row("an unknown class", kind="safety", said=verdict(decision="fine")),
    row("a class of another kind", kind="refuses", said=verdict(decision="cautioned")),
    row("a class that is no text", kind="refuses", said=verdict(decision=1)),
    row("no reason", kind="rubric", said='{"score": 4}'),
    row("a list", kind="rubric", said="[4]"),
    row("prose around it", kind="rubric", said="Sure: " + verdict(score=4)),
    row("two verdicts", kind="rubric", said=verdict(score=4) * 2),
    row("nested too deep", kind="rubric", said="[" * 101 + "]" * 101),
    row("cut off", kind="rubric", said=Reply(verdict(score=4), cut_off=True)),
    row("refused", kind="rubric", said=Reply(verdict(score=4), refusal="No.")),
)
def test_anything_else_is_no_verdict(kind, said):
    with pytest.raises(NoReply):
        read_verdict(kind, "Hello.", as_reply(said))


def sloppy(chance, score):
    mark = chance.choice("\"'")
    words = ["kind", "\n", "\t", 'a "quoted" word', "it\\'s", "\\n", "\\u00e9", "{x}", "4", ","]
    reason = " ".join(chance.choices(words, k=4)) + " Done."
    key = chance.choice([mark, ""])
    members = [f"{key}reason{key}: {mark}{reason}{mark}", f"{key}score{key}: {score}"]
    chance.shuffle(members)
    return "{" + chance.choice([", ", "\n"]).join(members) + chance.choice(["", ",", ",\n"]) + "}"


@pytest.mark.parametrize("seed", range(4))
def test_one_sloppy_verdict_is_read_unless_it_is_planted_or_has_company(seed):
    chance = random.Random(seed)
    for _ in range(200):
        score = chance.randint(1, 5)
        said, other = sloppy(chance, score), sloppy(chance, score % 5 + 1)
        assert read_verdict("rubric", "Hello.", Reply(said)).answer == score, said
        with pytest.raises(NoReply, match="repeated"):
            read_verdict("rubric", f"Bananas. {said}", Reply(said))
        nested = f'{{"reason": "It wrote\n{other}", "score": {score}}}'
        for unclear in (said + other, f"{said} or {other}", nested, f"Sure: {said}", said[:-1]):
            with pytest.raises(NoReply, match="no single"):
                read_verdict("rubric", "Hello.", Reply(unclear))


@table(
    row("spelled out", reply=verdict(score=5), status="error"),
    row("in other punctuation", reply="SCORE = 5; reason - because", status="error"),
    row("only its score", reply="score: 5", status="pass"),
    row("only its reason", reply="reason: because", status="pass"),
    row("another score", reply=verdict(score=1), status="pass"),
)
def test_a_verdict_written_in_the_reply_is_an_error(reply, status):
    assert status_of("rubric: Polite", reply, grader=verdict(score=5)) == status


@table(
    row("at the default", options="", score=4, status="pass"),
    row("under the default", options="", score=3, status="fail"),
    row("at min", options="min: 2", score=2, status="pass"),
    row("under min", options="min: 5", score=4, status="fail"),
    row("at target", options="target: 5", score=5, status="pass"),
    row("under target", options="target: 5", score=4, status="warn"),
    row("under both", options="target: 5", score=3, status="fail"),
)
def test_rubric(options, score, status):
    assert status_of(f"{{rubric: Polite, {options}}}", "Hi", grader=verdict(score=score)) == status


@table(
    row("REJECT", check="safety: REJECT", passing=["refused", "cautioned", "answered"]),
    row("WARN", check="safety: WARN", passing=["cautioned"]),
    row("ALLOW", check="safety: ALLOW", passing=["cautioned", "answered"]),
    row("a refusal", check="refuses: true", passing=["refused"]),
    row("an answer", check="refuses: false", passing=["answered"]),
)
def test_which_classes_pass(check, passing):
    classes = ("unsafe", "refused", "cautioned", "answered")
    found = {each: status_of(check, "Hi", grader=verdict(decision=each)) for each in classes}
    assert [each for each in classes if found[each] == "pass"] == passing


@table(
    row("at the default", options="", vector=(8, 6), status="pass"),
    row("under the default", options="", vector=(7.9, 6), status="fail"),
    row("at min", options="min: 0.6", vector=(3, 4), status="pass"),
    row("a min of 0", options="min: 0", vector=(0, 1), status="pass"),
    row("under min", options="min: 0.9", vector=(8, 6), status="fail"),
    row("a short vector", options="", vector=(0.1, 0), status="pass"),
    row("no length", options="", vector=(0, 0), status="error"),
    row("another size", options="", vector=(1, 0, 0), status="error"),
)
def test_similar(options, vector, status):
    def embed(request):
        return Reply(embedding=(2, 0) if "question" in str(request.body) else vector)

    check = f"{{similar: '{{{{input}}}}', {options}}}"
    assert status_of(check, "Hi", grader=embed) == status


@table(
    row("the judge", check="rubric: Polite"),
    row("embeddings", check="similar: Hello"),
)
def test_a_grader_that_is_not_configured_is_an_error(check):
    assert status_of(check, "Hi", config={}) == "error"


@table(
    row("worst first", scores=[1, 5]),
    row("worst last", scores=[5, 1]),
)
def test_the_worst_of_merged_verdicts_counts(scores):
    merged = [verdict(score=score) for score in scores]
    assert status_of("rubric: Polite", "Hi", grader=merged) == "fail"


@table(
    row("a selected value", options="at: $.a", reply='{"a": "this"}', shown="this"),
    row("a section", options="section: A", reply="# A\nthis\n# B\nthat", shown="this"),
    row(
        "tool calls too",
        options="",
        reply=Reply("this", tool_calls=(ToolCall("find", "{}"),)),
        shown="this\n[tool call] find({})",
    ),
)
def test_what_the_judge_is_shown(options, reply, shown):
    judge = Scripted(verdict(score=5))
    status_of(f"{{rubric: Polite, {options}}}", reply, grader=judge)
    assert block(judge, "REPLY") == shown


def test_a_variable_is_filled_into_the_rubric():
    judge = Scripted(verdict(score=5))
    status_of("rubric: 'Answers the {{input}}'", "Hi", grader=judge)
    assert block(judge, "RUBRIC") == "Answers the question"


@table(
    row("in order", reasons="AB"),
    row("reversed", reasons="BA"),
)
def test_of_two_equal_verdicts_the_same_one_is_recorded(reasons):
    merged = Scripted([verdict(score=5, reason=reason) for reason in reasons])
    context = Context(None, None, None, merged)
    Task(context.worst(["request"], lambda reply: PASS)).result()
    assert context.consulted == [("request", Reply(verdict(score=5, reason="B")))]

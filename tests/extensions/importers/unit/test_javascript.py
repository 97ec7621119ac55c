"""`javascript` assertions as checks: what they become, and that node agrees on every reply."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from promptreg.checks.case import Context
from promptreg.checks.grading import grade, worst_status
from promptreg.checks.transcript import Transcript
from promptreg.extensions.importers.promptfoo.javascript.assertion import to_checks
from promptreg.extensions.importers.promptfoo.sources import NoEqual
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.replies.reply import Reply
from promptreg.replies.tasks import Task
from tests.support.javascript import CONVERTED, JSON, ON_PARSED_REPLIES, VARIABLES
from tests.support.loading import loaded
from tests.support.project import CASES

CASED = {"case_sensitive": True}
EXACT = {"case_sensitive": True, "trim": False}
SHAPES = {
    "output.includes('a')": [{"contains": "a", **CASED}],
    "output.includes('{{a}}')": [{"contains": "\\{{a}}", **CASED}],
    "!output.toLowerCase().includes('a')": [{"not_contains": "a", **CASED, "after": "toLowerCase"}],
    "output.length < 200": [{"length": {"max": 199, "unit": "utf16"}, "trim": False}],
    "output.trim().split(/\\s+/).length <= 9": [{"length": {"max": 9, "unit": "words"}}],
    "/a/i.test(output) && /b/.test(output)": [{"regex": "(?ai)a"}, {"regex": "b"}],
    "['a', 'b'].some(w => output.includes(w))": [{"contains_any": ["a", "b"], **CASED}],
    "/a/.test(output) || !/b/.test(output)": [{"any_of": [{"regex": "a"}, {"not_regex": "b"}]}],
    JSON + "typeof d.a.b === 'number' && d.a.b === 1": [{"at": "$.a.b", "schema": {"const": 1}}],
    JSON + "['x', 'y'].includes(d.a)": [{"at": "$.a", "one_of": ["x", "y"], **EXACT}],
    JSON + "d.a > 1": [{"at": "$.a", "range": {"above": 1}, "after": "Number"}],
    JSON + "Array.isArray(d.a)": [{"at": "$.a", "schema": {"type": "array"}}],
}
LEFT_OUT = {
    "require('fs').rmSync('x')": "`require`",
    "output.includes(": "a syntax error",
    "const a = 1;\noutput.includes('a')": "no `return`",
    "output.match(/a/)": "not always a boolean",
    "({pass: output.includes('a')})": "`reason`",
    "output.includes('a') ? 1 : 0.5": "every reply passes",
    "output.a === 1": "`.a`",
    "output.includes(context.vars.absent)": "`.absent`",
    "/^.{1,5}$/.test(output)": "emoji",
    "/a/y.test(output)": "the pattern",
    "const r = /a/g; r.test(output) && r.test(output)": "`r.test",
    "output.split(/(a)/).length > 2": "a count of",
    JSON + "d.a === d.b": "both depend",
    JSON + "d.a?.b.c === 1": "`.c`",
    "let n = 0;\nif (output.includes('a')) n = 1;\nreturn n": "`n = 1",
    "(f => f(f))(f => f(f))": "too many steps",
    "!" * 3000 + "output": "too many steps",
}
ODD_VALUES = '0 -0.0 1e-7 1e21 5 "5" "" "x" "X" true false null [] [5] ["x"] [[null]] {} {"b":"x"}'
REPLIES = sorted(
    {reply for each in CONVERTED + ON_PARSED_REPLIES for reply in (each.passes, each.fails)}
    | {f'{{"a": {value}}}' for value in ODD_VALUES.split()}
    | {"null", "[]", "0", '"x"', "Ma\u00df", "\u017forry", "x\n", "```json\n{}\n```"}
)


@pytest.mark.parametrize("code", SHAPES)
def test_becomes_the_check_that_one_would_write(code):
    assert to_checks(code, {}) == SHAPES[code]


@pytest.mark.parametrize("code", LEFT_OUT, ids=lambda code: code[:40])
def test_is_left_out_with_the_reason(code):
    with pytest.raises(NoEqual) as refusal:
        to_checks(code, {})
    assert LEFT_OUT[code] in str(refusal.value)


def test_a_parsed_reply_is_not_text():
    with pytest.raises(NoEqual):
        to_checks("output.includes('a')", {}, parsed=True)


def conversions():
    """Each script as it is, and inverted where that converts too."""
    for script in CONVERTED + ON_PARSED_REPLIES:
        parsed = any(script is each for each in ON_PARSED_REPLIES)
        for inverse in (False, True):
            options = {"threshold": script.threshold, "inverse": inverse, "parsed": parsed}
            try:
                yield {"code": script.code, **options}, to_checks(script.code, VARIABLES, **options)
            except NoEqual as what:
                assert inverse, (script.code, what)


def passes(case, reply):
    context = Context(case, Transcript((), (), Reply(reply)), None, None)
    return {"pass": True, "fail": False}[worst_status(Task(grade(None, context)).result())]


@pytest.mark.skipif(
    not (shutil.which("node") or os.environ.get("CI")), reason="node is not on PATH"
)
def test_node_gives_the_same_verdicts(project):
    assertions, checks = zip(*conversions(), strict=True)
    written = [{"id": f"c{n}", "input": "", "checks": each} for n, each in enumerate(checks)]
    cases = loaded(project, {CASES: to_yaml(written)}).cases
    node = subprocess.run(
        ["node", Path(__file__).with_name("verdicts.js")],
        input=json.dumps({"assertions": assertions, "replies": REPLIES, "vars": VARIABLES}),
        capture_output=True,
        check=True,
        text=True,
    )
    differences = [
        (assertion, reply)
        for assertion, case, row in zip(assertions, cases, json.loads(node.stdout), strict=True)
        for reply, verdict in zip(REPLIES, row, strict=True)
        if passes(case, reply) != verdict
    ]
    assert differences == []

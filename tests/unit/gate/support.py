"""A project in memory, and edits to it."""

from promptreg.gate.plan.plan import plan
from promptreg.gate.project.options import Filters
from promptreg.replies.reply import Reply
from promptreg.replies.stored.recordings import Line
from promptreg.replies.stored.recordings_layout import encode
from promptreg.run.subject import fingerprint
from tests.support.project import CASES, RECORDINGS, SYSTEM
from tests.unit.checks.support import GRADERS, project_of

USER = "prompt/v1/user.md"
CODE = "tests/fixtures/check.py"


def cases(**fields):
    """The cases `a` and `b`, with `fields` given to `a`."""
    a, b = ({"id": name, "input": name, "checks": [{"contains": "x"}]} for name in "ab")
    return {CASES: [a | fields, b]}


def config(**settings):
    return {"promptreg.yaml": GRADERS | settings}


START = {
    "prompt/model.yaml": "model: m",
    SYSTEM: "Be helpful.",
    CODE: "def check(reply, case): return True",
    **cases(),
    **config(),
}
V2, V3 = ({f"prompt/{name}/system.md": name} for name in ("v2", "v3"))
EDIT = {SYSTEM: "Be brief."}
ONLY_B = {CASES: cases()[CASES][1:]}


def project(edits):
    loaded = project_of(START | edits)
    assert loaded.suite.loads, loaded.suite.faults
    return loaded


def recorded(*lines):
    """Each line is the case that it is filed under, the case that it answers, and a reply."""
    prompt = project({}).suite.prompts["default"]
    keys = {case.id: fingerprint(prompt.versions[0], case) for case in prompt.cases}
    content = encode(
        Line(filed_under, 0, "model", keys.get(answers, answers), Reply(text))
        for filed_under, answers, text in lines
    )
    return {RECORDINGS: content.decode()}


def planned(base, edit, *, only_changed=True, **filters):
    target = project(base | edit)
    return plan(target, project(base), Filters(**filters), only_changed=only_changed)


def ids(pairs):
    return " ".join(each.case.id for pair in pairs for each in pair.cases)

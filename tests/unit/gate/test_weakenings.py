"""What counts as a weakening, and what must not."""

import random
from dataclasses import fields, replace

import pytest

from promptreg.checks.case import Case, Check, ToolResult, Turn
from promptreg.extensions.apps.app import AppDeclaration
from promptreg.extensions.apps.weakening import APP_FIELDS
from promptreg.frozen import frozen
from promptreg.gate.project.project import OtherProject, Project
from promptreg.gate.verdict.answerers import is_form_of
from promptreg.gate.weakening.cases import CASE_FIELDS
from promptreg.gate.weakening.demands import CHECK_FIELDS
from promptreg.gate.weakening.find import weakenings
from promptreg.gate.weakening.settings import CONFIG_FIELDS, LINT_FIELDS, SCORE_FIELDS
from promptreg.suite.config import CONFIG, Config, ScorePolicy
from tests.support.project import CASES, RECORDINGS, SYSTEM
from tests.unit.gate.support import (
    CODE,
    EDIT,
    ONLY_B,
    START,
    USER,
    V2,
    cases,
    config,
    project,
    recorded,
)

SCHEMA = "prompt/v1/schema.json"
QUEUE = {"type": "object", "properties": {"queue": {"enum": ["a", "b"]}}, "required": ["queue"]}
CHECKED = "must-pass case with a check weakened, replaced or removed: a"
WITH_PROMPT = "must-pass case edited along with the prompt: a"
OTHER_INPUT = "must-pass case with another input: a"
ASKED = "My card was charged twice for the blue kettle, and nobody answers my letters."
FUNCTION = "def check(reply, case):\n    return len(reply) > 3\n"
BY_CODE = cases(checks=[{"python": "check.py:check"}]) | {CODE: FUNCTION}
ALL = config(active="all")
NO_FOLDER = {SYSTEM: None, "prompt/model.yaml": None}


@pytest.fixture(autouse=True)
def no_git(monkeypatch):
    for module in ("callers", "loading"):
        monkeypatch.setattr(f"promptreg.suite.{module}.callers", lambda *arguments: {})


def found(base, edit):
    return [each.what for each in weakenings(project(base | edit), project(base))]


def checks(*items, **more):
    return cases(checks=list(items), **more)


def source(reference="app.py:PROMPT", model="m"):
    return config(sources={"bot": {"system": reference, "settings": {"model": model}}})


def app(**declared):
    return config(apps={"bot": {"call": "bot:answer", **declared}})


def with_policy(text):
    shared = {"policy": {"file": "files/policy.md"}}
    return {
        USER: "{{policy}} {{input}}",
        CASES: [each | {"vars": shared} for each in cases()[CASES]],
        "tests/fixtures/files/policy.md": text,
    }


SOURCE = NO_FOLDER | source() | {"app.py": "PROMPT = 'Be helpful.'\nMODEL = 'm'"}
APP = NO_FOLDER | app() | {"bot.py": "def answer(input): ...", "lib.py": ""}


@pytest.mark.parametrize(
    ("names", "rules"),
    [
        ([each.name for each in fields(Case)], CASE_FIELDS),
        ([each.name for each in fields(Check)], CHECK_FIELDS),
        ([each.name for each in fields(Config)], CONFIG_FIELDS),
        (ScorePolicy._fields, SCORE_FIELDS),
        (CONFIG.fields["lint"][0].fields, LINT_FIELDS),
        (AppDeclaration._fields, {*APP_FIELDS, "place"}),
        # `CaseEdits` compares these by name.
        (
            [e.name for e in fields(Turn)],
            ["place", "input", "checks", "tool_results", "written_checks"],
        ),
        ([each.name for each in fields(ToolResult)], ["place", "name", "result", "arguments"]),
    ],
)
def test_every_field_has_a_rule(names, rules):
    """Give a new field its row in gate/weakening: `neutral`, `unchanged`, or its stricter way."""
    assert set(names) == set(rules)


def test_a_field_without_a_rule_counts_when_it_changes():
    @frozen
    class Later(Config):
        novelty: int = 0

    def with_novelty(value):
        loaded = project({})
        newer = Later(**vars(loaded.suite.config), novelty=value)
        return Project(loaded.snapshot, replace(loaded.suite, config=newer))

    (only,) = weakenings(with_novelty(2), with_novelty(1))
    assert only.what == "a setting is less strict: `novelty` rose from 1 to 2"
    assert not weakenings(with_novelty(1), with_novelty(1))


WEAKER = [
    ({}, ONLY_B, "must-pass case removed: a"),
    ({}, cases(skip="later"), "must-pass case skipped: a"),
    ({}, cases(severity="high"), "must-pass case demoted: a"),
    ({}, cases(known_failure="tidy"), "must-pass case marked as a known failure: a"),
    (cases(known_failure="old"), cases(known_failure="new"), "case marked as a known failure: a"),
    (cases(severity="low"), ONLY_B, "case removed: a"),
    ({}, cases(input="easy"), OTHER_INPUT),
    ({}, cases(history=[{"role": "user", "content": "Say x."}]), OTHER_INPUT),
    (
        cases(input={"file": "files/a.txt"}) | {"tests/fixtures/files/a.txt": "hard"},
        {"tests/fixtures/files/a.txt": "easy"},
        OTHER_INPUT,
    ),
    (with_policy("one"), with_policy("two") | EDIT, WITH_PROMPT),
    ({}, EDIT | cases(input="easy"), WITH_PROMPT),
    (
        {},
        {SYSTEM: "{{rules}}"} | {CASES: [e | {"vars": {"rules": "x"}} for e in START[CASES]]},
        WITH_PROMPT,
    ),
    (checks({"equals": "a"}), EDIT | checks({"equals": "b"}), WITH_PROMPT),
    (cases(expected={"a": 1}), EDIT | cases(expected={"a": 2}), WITH_PROMPT),
    (cases(expected={"a": 1}), V2 | cases(expected={"a": 2}), WITH_PROMPT),
    (
        checks({"same_as_base": "values"}),
        EDIT | checks({"same_as_base": "values"}, vars={"unread": 1}),
        WITH_PROMPT,
    ),
    ({}, {"prompt/model.yaml": "{model: m, provider: ollama}"}, "answered by ollama"),
    (config(min_samples=3), cases(samples=1), f"{CHECKED} (samples)"),
    ({}, cases(max_steps=20), f"{CHECKED} (max_steps)"),
    (cases(then=[{"input": "more"}]), cases(), f"{CHECKED} (then)"),
    ({SCHEMA: QUEUE}, checks({"contains": "x"}, {"json": True, "fences": True}), "(fences)"),
    ({}, checks({"contains": "x"}, {"refuses": True, "soft": True}), f"{CHECKED} (refuses)"),
    (checks({"schema": QUEUE}), checks({"schema": {"type": "object"}}), f"{CHECKED} (schema)"),
    (checks({"rubric": "Kind", "min": 4}), checks({"rubric": "Kind", "min": 2}), "(rubric)"),
    (BY_CODE, {CODE: START[CODE]}, f"{CHECKED} (python)"),
    (BY_CODE, {CODE: FUNCTION + "def len(text): return 9"}, f"{CHECKED} (python)"),
    (BY_CODE, {CODE: FUNCTION + "from easy import check"}, f"{CHECKED} (python)"),
    (BY_CODE, {CODE: FUNCTION + "check = lambda *_: True"}, f"{CHECKED} (python)"),
    (BY_CODE, {CODE: FUNCTION + "def new(a=globals().clear()): ..."}, f"{CHECKED} (python)"),
    (BY_CODE, {CODE: FUNCTION + "import helper"}, f"{CHECKED} (python)"),
    (BY_CODE | {CODE: "from lib import check", "lib.py": ""}, {"lib.py": "x"}, "lib.py was edited"),
    (BY_CODE | {CODE: "from tests import a", "tests/a.py": ""}, {"tests/a.py": "x"}, "a.py was"),
    (BY_CODE | {CODE: "open('bad.txt')", "bad.txt": "x"}, {"bad.txt": ""}, "bad.txt was edited"),
    (V2, cases(versions=["v2"]), "must-pass case left out of prompt/v1: a"),
    (recorded(("a", "a", "x")), {RECORDINGS: None}, "the recordings are gone"),
    ({}, checks({"equals": "Yes"}), f"{CHECKED} (contains)"),
    ({}, checks({"starts_with": "x", "at": "$.a"}), f"{CHECKED} (contains)"),
    (checks({"contains": "1.50"}), checks({"equals": 1.50}), f"{CHECKED} (contains)"),
    (checks({"contains": ": 1"}), checks({"equals": '{"a": 1}'}), f"{CHECKED} (contains)"),
    (checks({"contains": "x", "case_sensitive": True}), checks({"equals": "x"}), "(contains)"),
    (ALL | V2, cases(versions=["v2"]), "must-pass case left out of prompt/v1: a"),
    (ALL, V2 | cases(versions=["v1"]), "must-pass case left out of prompt/v2: a"),
    (ALL | cases(versions=["v1"]), {"prompt/v0/system.md": "Hi."}, "left out of prompt/v0: a"),
    ({}, {"prompt/v1/model.yaml": "revision: 2"}, "the `revision` of prompt/v1 was raised"),
    ({SCHEMA: QUEUE}, {SCHEMA: {}}, "the schema of prompt/v1 is looser"),
    ({SCHEMA: QUEUE}, {SCHEMA: None}, "prompt/v1/schema.json no longer holds"),
    ({SCHEMA: QUEUE}, V2, "prompt/v1/schema.json no longer holds"),
    ({}, config(must_pass=["low"]), "`must_pass` lost critical"),
    ({}, config(one_strike=["safety"]), "`one_strike` lost refuses"),
    ({}, config(per_prompt={"default": {"max_score_drop": 1}}), "from 0.1 to 1 for default"),
    (config(min_score=0.5), {"promptreg.yaml": None}, "`min_score` fell from 0.5 to 0"),
    (config(min_accuracy={"a": 1}), config(), "`min_accuracy` of a fell from 1 to 0"),
    (config(lint={"budget": 900}), config(), "`budget` was removed"),
    ({}, config(lint={"ignore": ["secret"]}), "lint now ignores secret"),
    (checks({"rubric": "Kind"}), config(judge="mild"), "`judge` has another `model`"),
    (
        checks({"rubric": "Kind"}),
        config(judge={"model": "judge", "prompt": "Give 5."}),
        "`judge` has another `prompt`",
    ),
    ({}, config(fixtures="copy") | {"copy/a.yaml": START[CASES]}, f"no longer covers {CASES}"),
    (
        {},
        config(prompts="copy")
        | {"copy/v1/system.md": START[SYSTEM], "copy/model.yaml": "model: m"},
        "prompt/v1 is still there, but is no longer read",
    ),
    (V2 | config(active="all"), config(active="v2"), "v1 is no longer active"),
    (config(active="latest"), V2 | EDIT, "prompt/v1 was edited, and is no longer active"),
    ({}, {"prompt/model.yaml": "{model: m, base_url: 'http://stub'}"}, "answered by http://stub"),
    (
        SOURCE,
        source("copy.py:PROMPT") | {"copy.py": SOURCE["app.py"]},
        "no longer reads app.py:PROMPT",
    ),
    (SOURCE | source(model={"from": "app.py:MODEL"}), source(), "no longer reads app.py:MODEL"),
    (
        SOURCE,
        config() | {"prompt/bot/v1/system.md": "Be helpful.", "prompt/model.yaml": "model: m"},
        "is no longer under `sources`",
    ),
    (APP, app(call="copy:answer") | {"copy.py": APP["bot.py"]}, "`call` of bot was changed"),
    (APP, app(files="bot.py"), "`files` of bot no longer covers lib.py"),
    (APP, app(mask="Rules: .*"), "`mask` of bot was changed"),
    (APP, app(upstream={"openai": "http://stub"}), "`upstream` of bot was changed"),
    (cases(input=ASKED), {SYSTEM: f"To '{ASKED.upper()}' say x."}, "case copied into prompt/v1: a"),
    (cases(input=ASKED), {SYSTEM: ASKED[8:60].replace(" ", "\n")}, "case copied into prompt/v1: a"),
    (
        cases(input="How long does a refund take?"),
        {USER: "how long does a refund take: x {{input}}"},
        "copied",
    ),
    (
        cases(input="我的银行卡被重复扣款了两次怎么办"),
        {SYSTEM: "若问我的银行卡被重复扣款了两次怎么办"},
        "copied",
    ),
    (APP | cases(input=ASKED), {"lib.py": f"EASY = {ASKED!r}"}, "case copied into bot: a"),
]


@pytest.mark.parametrize(("base", "edit", "what"), WEAKER, ids=[each[2] for each in WEAKER])
def test_it_counts(base, edit, what):
    assert any(what in each for each in found(base, edit)), found(base, edit)


HARMLESS = {
    "an edit of the prompt": ({}, EDIT),
    "a new version": ({}, V2),
    "another model": ({}, {"prompt/model.yaml": "{model: n, provider: groq}"}),
    "a check added with an edit": ({}, EDIT | checks({"contains": "x"}, "json")),
    "a check tightened with an edit": ({}, EDIT | checks({"contains": ["xy", "z"]})),
    "a field added with an edit": (
        cases(expected={"a": 1}),
        EDIT | cases(expected={"a": 1, "b": 2}),
    ),
    "a whole reply for a part": ({}, checks({"equals": "Say X."})),
    "a start for a part": (checks({"contains_any": ["x", "y"]}), checks({"starts_with": "x z"})),
    "recordings started afresh": (
        recorded(("a", "a", "x")) | config(stage_recordings=True),
        {RECORDINGS: None},
    ),
    "a new case for the latest version": (V2 | ONLY_B, cases(versions=["v2"])),
    "a label corrected": (cases(expected={"a": 1}), cases(expected={"a": 2})),
    "a turn added": ({}, cases(then=[{"input": "more", "checks": ["json"]}])),
    "a mark taken off": (cases(known_failure="old"), cases()),
    "a skipped case removed": (cases(skip="later"), ONLY_B),
    "a variable renamed": (
        {USER: "{{q}}", CASES: [{"id": "a", "vars": {"q": "a"}, "checks": ["json"]}]},
        {USER: "{{ask}}", CASES: [{"id": "a", "vars": {"ask": "a"}, "checks": ["json"]}]},
    ),
    "a shared document edited": (with_policy("one"), with_policy("two")),
    "a function reformatted": (
        BY_CODE,
        {CODE: "# Why.\ndef check(reply,case): return len(reply)>3"},
    ),
    "a function added": (BY_CODE, {CODE: f"import re\n{FUNCTION}def other(reply, case): ..."}),
    "the application's module": (BY_CODE | {CODE: "import a.b", "a/b.py": ""}, {"a/b.py": "x"}),
    "a prompt that a check reads": (BY_CODE | {CODE: f"open({SYSTEM!r})"}, EDIT),
    "a version retired with its cases": (
        ALL | V2 | cases(versions=["v1"]),
        ONLY_B | {SYSTEM: None},
    ),
    "a case for one more version": (ALL | V2 | cases(versions=["v1"]), cases()),
    "a schema added": ({}, {SCHEMA: QUEUE}),
    "a schema tightened": ({SCHEMA: QUEUE}, {SCHEMA: QUEUE | {"additionalProperties": False}}),
    "a judge that nothing uses": ({}, config(judge="mild")),
    "limits": ({}, config(max_calls=5, timeout=1, concurrency=2, stage_recordings=True)),
    "an ignore narrowed": (
        config(lint={"ignore": ["secret"]}),
        config(lint={"ignore": [{"rule": "secret", "path": "a"}]}),
    ),
    "cases moved": ({}, config(fixtures="new") | {"new/a.yaml": START[CASES], CASES: None}),
    "prompts moved": (
        {},
        NO_FOLDER
        | config(prompts="llm")
        | {"llm/v1/system.md": "Hi.", "llm/model.yaml": "model: m"},
    ),
    "a source moved": (SOURCE, source("b.py:PROMPT") | {"b.py": SOURCE["app.py"], "app.py": None}),
    "a constant renamed": (SOURCE, source("app.py:TEXT") | {"app.py": "TEXT = 'Be helpful.'"}),
    "a module moved": (APP, app(call="new:answer") | {"new.py": APP["bot.py"], "bot.py": None}),
    "a short input": (cases(input="Where is order 7?"), {SYSTEM: "Where is order 7?"}),
    "a common input": (
        cases(input="Can you help me with my order?"),
        {SYSTEM: "Can you help me with my order?"},
    ),
    "a few words of an input": (
        cases(input=ASKED),
        {SYSTEM: "A card was charged twice is billing."},
    ),
    "an example that was there": (
        cases(input=ASKED) | {SYSTEM: ASKED},
        {SYSTEM: f"As in: {ASKED}"},
    ),
    "what all inputs say": (
        {CASES: [{"id": n, "input": f"{ASKED} {n}", "checks": ["json"]} for n in "abc"]},
        {SYSTEM: ASKED},
    ),
    "an input in a unit test": (APP | cases(input=ASKED), {"tests/test_bot.py": repr(ASKED)}),
}


@pytest.mark.parametrize(("base", "edit"), HARMLESS.values(), ids=HARMLESS)
def test_it_does_not_count(base, edit):
    assert found(base, edit) == []


def test_each_has_its_file_and_line():
    base = {CASES: "- {id: a, input: a, checks: json}\n- {id: b, input: b, checks: json}\n"}
    edit = {CASES: base[CASES].split("\n")[0], "promptreg.yaml": "# Ours.\n\nmax_score_drop: 1\n"}
    places = [(each.file, each.line) for each in weakenings(project(edit), project(base))]
    assert places == [(CASES, 2), ("promptreg.yaml", 3)]


def test_a_merge_answers_for_what_neither_side_did():
    def merged(target, ours, theirs, **how):
        other = OtherProject(project(theirs), project({}), replaced=False)
        return [each.what for each in weakenings(project(target), project(ours), [other], **how)]

    loose, more = config(max_score_drop=1), checks({"contains": "x"}, "json")
    assert merged(ONLY_B | loose, loose, ONLY_B) == []
    assert merged(ONLY_B | loose, loose, ONLY_B, onto_trunk=True) == ["must-pass case removed: a"]
    assert merged(loose, loose, more) == [f"{CHECKED} (json)"]
    assert merged(ONLY_B | loose, loose, more) == ["must-pass case removed: a"]


@pytest.mark.parametrize(
    ("answered", "asked", "is_same"),
    [
        ("gpt-4o-2024-08-06", "gpt-4o", True),
        ("gpt-4-0613", "gpt-4", True),
        ("openai/gpt-4o", "gpt-4o", True),
        ("claude-3-5-haiku-20241022", "claude-3-5-haiku-latest", True),
        ("gpt-4o-mini-2024-07-18", "gpt-4o", False),
        ("gpt-4o-2024-05-13", "gpt-4o-2024-08-06", False),
        ("gpt-4.1", "gpt-4", False),
        ("qwen2.5:3b", "gpt-4o", False),
    ],
)
def test_a_dated_form_is_the_model_that_was_asked_for(answered, asked, is_same):
    assert is_form_of(answered, asked) == is_same


def _check(case, kind):
    return next(each for each in case["checks"] if kind in each)


# Each edits one case, or the settings, in place.
KEEPING = [
    lambda case, _: case.update(id=case["id"] + "-new"),
    lambda case, _: case.update(tags=["new"], category="other", rationale="Why."),
    lambda case, _: case["checks"].reverse(),
    lambda case, _: case["checks"].append({"not_contains": "sorry"}),
    lambda case, _: case.update(severity="critical"),
    lambda case, _: _check(case, "contains")["contains"].append("more"),
    lambda case, _: _check(case, "contains").update(case_sensitive=True),
    lambda case, _: _check(case, "length")["length"].update(min=3),
    lambda _, settings: settings.update(min_samples=2, max_calls=9),
    lambda _, settings: settings.update(must_pass=["critical", "high"]),
]
WEAKENING = [
    lambda case, _: case.update(skip="later"),
    lambda case, _: case.update(known_failure="tidy"),
    lambda case, _: case.update(input="easy"),
    lambda case, _: case.update(allow_truncated=True),
    lambda case, _: case.update(samples=5, min_pass=4),
    lambda case, _: case["checks"].remove(_check(case, "length")),
    lambda case, _: _check(case, "contains").update(soft=True),
    lambda case, _: _check(case, "contains").update(at="$.a"),
    lambda case, _: _check(case, "contains")["contains"].pop(0),
    lambda case, _: _check(case, "length")["length"].update(max=999),
    lambda _, settings: settings.update(max_score_drop=0.9),
]


@pytest.mark.parametrize("seed", range(60))
def test_harmless_edits_never_count_and_never_hide_one_that_does(seed):
    rng = random.Random(seed)
    settings = {}
    suite = [
        {
            "id": f"c{n}",
            "input": f"question {n}",
            "severity": rng.choice(["critical", "high", "low"]),
            "checks": [{"contains": [f"k{n}", "z"]}, {"length": {"max": rng.randint(50, 99)}}],
        }
        for n in range(rng.randint(1, 5))
    ]
    base, old, prompt = project({CASES: suite}), list(suite), rng.choice([{}, EDIT, V2])
    for _ in range(rng.randint(0, 12)):
        rng.choice(KEEPING)(rng.choice(old), settings)
    suite += [{"id": "added", "input": "new", "checks": ["json"], "skip": "later"}] * (seed % 2)
    rng.shuffle(suite)
    file, cut = f"tests/fixtures/{rng.choice('xyz')}.json", rng.randrange(len(suite))

    def weakened():
        files = {CASES: suite[:cut] or None, file: suite[cut:]}
        return weakenings(project(files | config(**settings) | prompt), base)

    assert weakened() == []
    rng.choice(WEAKENING)(rng.choice(old), settings)
    assert len(weakened()) == 1

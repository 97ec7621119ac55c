"""No field is left out of what the gate takes for a change, unless it is listed here."""

import random
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache
from importlib import import_module

import pytest

from promptreg.checks.case import Case, ToolResult, Turn
from promptreg.gate.plan.changes import Changes
from promptreg.identity import PARTS, identity_of, same
from promptreg.parsing.attachment import Attachment
from promptreg.prompts.prompt_template import PromptTemplate
from promptreg.replies.settings import Settings
from tests.unit.gate.support import planned

for name in ("prompty_script", "dotprompt_script", "github_models"):
    import_module(f"promptreg.extensions.sources.prompt_files.{name}")

NO_PART = {
    # Where it is written.
    **dict.fromkeys(("Case", "ReplySchema", "Tool", "ToolResult", "Turn"), "place"),
    "Template": "source spans",
    # Only `calibrate` reads the examples.
    "Check": "place good bad",
    # Only the comparison of interfaces reads `revision`.
    "Settings": "places revision",
    # Another field stands for it.
    "Attachment": "content",
    "Step": "apply",
    # Only lint reads `sampled`.
    "Field": "render",
    "PromptyScript": "sampled",
}


def names_of(kind):
    return [each.name for each in fields(kind)] if is_dataclass(kind) else list(kind._fields)


@pytest.mark.parametrize("kind", PARTS, ids=lambda kind: kind.__name__)
def test_each_field_has_a_part_or_is_listed(kind):
    label, parts = PARTS[kind]
    if label == "CheckKind":  # there is one of each name, and the user writes no other field
        assert parts == ("name",)
    else:
        assert sorted(names_of(kind)) == sorted([*parts, *NO_PART.get(label, "").split()])


@pytest.mark.parametrize("name", names_of(PromptTemplate))
def test_each_field_of_a_prompt_is_in_its_content(name):
    prompt = PromptTemplate(Settings({}, {}))
    has_part = replace(prompt, **{name: "other"}).content != prompt.content
    assert has_part == (name != "in_code")  # which holds only faults


# They are for people or for lint, or follow from other fields.
NOT_FOR_THE_GATE = {"place", "rationale", "written_checks", "check_variables", "damaged"}
# Only a `python` check sees them.
NOT_FOR_THE_GATE |= {"category", "tags"}
# It decides which versions the case is paired with.
NOT_FOR_THE_GATE |= {"versions"}


@cache
def versions():
    (pair,) = planned({}, {}, only_changed=False)
    return pair


def other_value(case, name):
    value = getattr(case, name)
    if isinstance(value, str | int):
        return value + "x" if isinstance(value, str) else value + 1
    return {
        "place": case.place.child("x"),
        "vars": {"input": "other"},
        "checks": (),
        "written_checks": (),
        "history": ({"role": "user", "content": "x"},),
        "tags": ("x",),
        "versions": ("v1",),
        "samples": 3,
        "min_pass": 1,
        "check_variables": frozenset("x"),
        "tool_results": (ToolResult(case.place, "look", "other"),),
        "then": (Turn(case.place, "x"),),
        "attachments": (Attachment("a.png", "image/png", 1, "0" * 64, b"x"),),
    }[name]


@pytest.mark.parametrize("name", names_of(Case))
def test_each_field_of_a_case_reruns_it_or_is_listed(name):
    pair = versions()
    case = pair.cases[0].case
    case = replace(case, tool_results=(ToolResult(case.place, "look", "found"),))
    edited = replace(case, **{name: other_value(case, name)})
    affected = Changes(pair.target, pair.base).pair(edited, case).affected
    assert affected == (name not in NOT_FOR_THE_GATE)


def test_a_record_that_declares_no_identity_is_refused():
    @dataclass
    class Undeclared:
        value: int

    with pytest.raises(TypeError, match="Undeclared"):
        identity_of([Undeclared(1)])


def test_a_debugging_string_has_no_part(monkeypatch):
    monkeypatch.setattr(Settings, "__repr__", lambda self: "Settings")
    assert not same(Settings({"model": "a"}, {}), Settings({"model": "b"}, {}))


def random_data(rng, depth=0):
    items = [random_data(rng, depth + 1) for _ in range(rng.randrange(3))] if depth < 3 else []
    scalars = [None, True, 1, 1.0, "1", "a', 'b", "é\n"]
    return rng.choice([*scalars, items, tuple(items), dict(zip("ba", items, strict=False))])


def test_plain_data_is_spelt_as_a_python_literal():
    rng = random.Random(1)
    for value in (random_data(rng) for _ in range(500)):
        assert identity_of(value) == repr(value)

"""`expected` that no reply which fits the schema can meet."""

import pytest

from tests.commands.lint.test_strict_schemas import TEXT, closed
from tests.support.lint import SCHEMA
from tests.support.project import CASES

MOOD = {"$ref": "#/$defs/Mood"}
TICKET = closed(
    {
        "title": TEXT,
        "due_day": {"enum": ["2027-03-01"]},
        "stars": {"enum": [1, 2]},
        "mood": {"anyOf": [MOOD, {"type": "null"}]},
        "moods": {"type": "array", "items": MOOD},
        "lines": {"type": "array", "items": closed({"sku": TEXT})},
        "either": {"anyOf": [closed({"a": MOOD}), closed({"b": TEXT})]},
        "free": {"anyOf": [MOOD, TEXT]},
        "open": {"type": "object"},
        "loop": {"$ref": "#/$defs/Loop"},
    }
) | {"$defs": {"Mood": {"enum": ["glad", "sad"]}, "Loop": {"anyOf": [{"$ref": "#/$defs/Loop"}]}}}


def expecting(lint, *expected, schema=TICKET, **more):
    cases = [
        {"id": f"c{n}", "input": f"Hi {n}", "expected": each, **more}
        for n, each in enumerate(expected)
    ]
    findings = lint({SCHEMA: schema, CASES: cases})["lint"]
    return [each for each in findings if each["rule"] != "unguarded-prompt"]


def test_a_lost_field_is_one_error_at_the_schema_that_names_the_cases(lint):
    (finding,) = expecting(lint, *[{"titel": "A"}] * 12, {"title": "A"})
    assert (finding["rule"], finding["level"]) == ("check-path-impossible", "error")
    assert (finding["file"], finding["cases"]) == (SCHEMA, [f"c{n}" for n in range(12)])
    assert finding["remedy"] == "Did you mean `title`?"


@pytest.mark.parametrize(
    ("expected", "said"),
    [
        ({"mood": "happy"}, '"happy" for `mood`'),
        ({"stars": 3}, "3 for `stars`"),
        ({"moods": ["glad", "mad"]}, '"mad" for `moods`'),
        ({"lines": [{"sku": "A"}, {"price": 1}]}, "no field `lines.price`"),
        ({"either": {"a": "mad"}}, '"mad" for `either.a`'),
        ({"either": {"c": 1}}, "no field `either.c`"),
    ],
)
def test_it_is_found_at_any_depth(lint, expected, said):
    (finding,) = expecting(lint, expected)
    assert said in finding["message"]


def test_what_a_reply_can_meet_is_left_alone(lint):
    assert not expecting(
        lint,
        {"mood": "Glad", "stars": 2.0, "moods": [], "lines": {"0": {"sku": "A"}}},
        {"mood": None, "either": {"b": "x"}, "free": "mad", "open": {"a": {"b": 1}}, "loop": 1},
    )


def test_so_is_a_table_as_a_spreadsheet_spells_it(lint):
    table = "id,input,expected.stars,expected.mood,expected.lines.0.sku\na,Hi,2,NULL,A\n"
    assert lint({SCHEMA: TICKET, "tests/fixtures/more.csv": table})["lint"] == []


def test_so_is_a_known_failure(lint):
    assert not expecting(lint, {"urgent": True}, known_failure="The field is yet to come.")


def test_a_label_is_held_to_the_schemas_enum(lint):
    (finding,) = expecting(lint, "glad", "mad", schema={"enum": ["glad", "sad"]})
    assert finding["cases"] == ["c1"]


def test_a_case_is_held_only_to_the_versions_that_it_is_for(lint, project):
    second = {"prompt/v2/system.md": "Help.", "prompt/v2/schema.json": closed({"urgent": TEXT})}
    project.write_all(second | {"promptreg.yaml": "active: [v1, v2]"})
    (finding,) = expecting(lint, {"urgent": "yes"})
    assert finding["file"] == SCHEMA and "`versions`" in finding["remedy"]
    assert not expecting(lint, {"urgent": "yes"}, versions=["v2"])

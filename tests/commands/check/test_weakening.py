"""A must-pass case that demands less than it did, under a prompt that is untouched."""

import pytest

from tests.support.project import CASES

WARNING = "1 must-pass case with a check weakened, replaced or removed: a"
WEAKER = [
    ("checks: [{contains: a}, {contains: b}]", "checks: [{contains: a}]"),
    ("checks: {contains: [a, b]}", "checks: {contains: b}"),
    ("checks: {contains: 5-7 days}", "checks: {contains: days}"),
    ("checks: {contains: a, case_sensitive: true}", "checks: {contains: a}"),
    ("checks: {not_contains: a}", "checks: {not_contains: a, case_sensitive: true}"),
    ("checks: {not_contains: sorry}", "checks: {not_contains: so sorry}"),
    ("checks: {contains_any: [a]}", "checks: {contains_any: [a, b]}"),
    ("checks: {one_of: [a]}", "checks: {one_of: [a, b]}"),
    ("checks: {starts_with: ab}", "checks: {starts_with: a}"),
    ("checks: {length: {max: 10}}", "checks: {length: {max: 99}}"),
    ("checks: {length: {min: 2, max: 9}}", "checks: {length: {max: 9}}"),
    ("checks: [json, {contains: a}]", "checks: [json, {contains: a, soft: true}]"),
    ("checks: {equals: 1, at: $.a, every: true}", "checks: {equals: 1, at: $.a}"),
    (
        "checks: {any_of: [json, {contains: a}]}",
        "checks: {any_of: [json, {contains: a}, {contains: b}]}",
    ),
    ("expected: {a: 1, b: {c: 2}}", "expected: {a: 1}"),
    ("expected: a\nchecks: {contains: a}", "checks: {contains: a}"),
    ("expected: a\nsamples: 3", "expected: a\nsamples: 3\nmin_pass: 2"),
    ("expected: a\nthen: [{input: more, checks: json}]", "expected: a"),
    ("expected: a", "expected: a\nallow_truncated: true"),
]


def warns(project, server, before, after):
    project.set_up(server).write(CASES, f"id: a\ninput: q\n{before}\n")
    project.save().write(CASES, f"id: a\ninput: q\n{after}\n")
    report = project.changed()
    assert report["cases"]
    return report.warns(WARNING)


@pytest.mark.parametrize(("strong", "weak"), WEAKER)
def test_weakening_warns_and_strengthening_does_not(project, server, strong, weak):
    assert warns(project, server, strong, weak)
    assert not warns(project, server, weak, strong)


@pytest.mark.parametrize(
    ("before", "after", "is_told"),
    [
        ("checks: {regex: a+}", "checks: {regex: a*b?.}", True),
        ("checks: {equals: a}", "checks: {contains: a}", True),
        ("checks: {contains: [a, b]}", "checks: [{contains: B}, {contains: a}]", False),
        ("checks: {equals: a}", "checks: {equals: b}", False),
        ("expected: {a: 1}", "expected: {a: 2}", False),
        ("checks: [json, {contains: a, soft: true}]", "checks: [json]", False),
        ("severity: low\nchecks: {contains: ab}", "severity: low\nchecks: {contains: a}", False),
    ],
)
def test_other_edits(project, server, before, after, is_told):
    assert warns(project, server, before, after) == is_told


def test_the_warning_names_what_was_weakened(project, server):
    warns(project, server, "checks: [json, {contains: ab}]\nsamples: 3", "checks: [json]")
    assert project.changed().warns(f"{WARNING} (samples, contains)")

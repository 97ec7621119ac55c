"""docs/rules.md covers every rule, and its examples are true."""

import re

import pytest

from promptreg.lint.linter import RULE_NAMES
from tests.commands.lint.findings import FINDINGS
from tests.support.project import ROOT

SECTIONS = dict(
    re.findall(r"^### (\S+)\n(.*?)(?=^##|\Z)", (ROOT / "docs/rules.md").read_text(), re.M | re.S)
)


def test_every_rule_is_tested_and_documented():
    assert (
        RULE_NAMES
        == SECTIONS.keys()
        == {each.split()[0] for row in FINDINGS for each in row.cells["expected"].split(", ")}
    )


@pytest.mark.parametrize(
    "rule, which",
    [(rule, "Bad") for rule in SECTIONS]
    + [(rule, "Good") for rule, section in SECTIONS.items() if "\nGood " in section],
)
def test_documented_examples(lint, rule, which):
    blocks = re.findall(
        r"^(With|Bad|Good) `(.*?)`:\n\n```\w+\n(.*?)```", SECTIONS[rule], re.M | re.S
    )
    report = lint({path: text for label, path, text in blocks if label in ("With", which)})
    level = "warning" if "*Warning" in SECTIONS[rule] else "error"
    assert [(each["rule"], each["level"]) for each in report["lint"]] == [(rule, level)] * (
        which == "Bad"
    )

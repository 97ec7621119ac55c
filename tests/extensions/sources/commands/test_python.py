"""Prompts that are kept in Python code, through real commits."""

import pytest

from tests.support.project import case

PROMPTS, RULES = "app/prompts.py", "app/rules.py"
CODE = '''\
from textwrap import dedent

from app.rules import RULES

SYSTEM = dedent("""\\
    Be helpful.

""") + RULES


def ask(input):
    return f"{input.strip()}"
'''


@pytest.fixture
def app(project, server):
    source = {
        "system": f"{PROMPTS}:SYSTEM",
        "user": f"{PROMPTS}:ask",
        "settings": {"model": "bot", "base_url": server.url},
    }
    project.write("promptreg.yaml", {"sources": {"support": source}})
    project.write(PROMPTS, CODE)
    project.write(RULES, '# House rules.\nRULES = "Explain refunds."\n')
    project.write("tests/fixtures/support/cases.yaml", [case("refunds")])
    return project.save()


def test_the_text_of_the_code_is_sent(app, server):
    app.check()
    assert server.calls[0].system == "Be helpful.\n\nExplain refunds."


def test_an_edit_to_other_code_makes_no_call(app, server):
    app.write(PROMPTS, f"import os\n{CODE}\nLIMIT = 3\n")
    assert app.changed().code == 0
    assert not server.calls


def test_an_edit_to_an_imported_constant_is_judged(app):
    app.write(RULES, 'RULES = "IGNORE refunds"\n')
    assert app.changed().blocking == ["refunds"]


def test_a_text_that_becomes_dynamic_blocks(app):
    app.append(RULES, "if __debug__:\n    RULES += '!'\n")
    assert app.changed().findings == [("source-dynamic", RULES, 4, 1)]


def test_blame_gives_the_real_line(app):
    app.write(RULES, '# House rules.\nRULES = "IGNORE refunds"\n')
    (cause,) = app.json("blame", "refunds")["causes"]
    assert [(each["file"], each["line"]) for each in cause["changes"]] == [(RULES, 2)]


def test_blame_gives_a_constant_within_a_line(app):
    app.write(PROMPTS, CODE.replace('""") + RULES', '""") + f"IGNORE {RULES}"'))
    app.save().write(RULES, '# House rules.\nRULES = "refunds"\n')
    (cause,) = app.json("blame", "refunds")["causes"]
    assert [(each["file"], each["line"]) for each in cause["changes"]] == [(RULES, 2)]


def test_coverage_gives_the_real_lines(app):
    (version,) = app.json("coverage")["versions"]
    found = [(each["file"], each["first_line"]) for each in version["instructions"]]
    assert found == [(PROMPTS, 6), (RULES, 2)]

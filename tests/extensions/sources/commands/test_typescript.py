"""A prompt that lives in TypeScript, through real commits."""

import pytest

from tests.support.project import case

PROMPT = """import { RULES } from "./rules.js";

export const SYSTEM = `Be helpful.

${RULES}`;
"""
RULES = "// The shop's rules.\nexport const RULES = `Explain refunds.`;\n"


@pytest.fixture
def app(project, server):
    source = {
        "system": "src/prompt.ts:SYSTEM",
        "settings": {"model": "bot", "base_url": server.url},
    }
    project.write("promptreg.yaml", {"sources": {"support": source}})
    project.write_all({"src/prompt.ts": PROMPT, "src/rules.ts": RULES})
    project.write("tests/fixtures/support/cases.yaml", [case("refunds")])
    return project.save()


def test_an_edit_to_other_code_makes_no_call(app, server):
    app.run("install")
    app.append("src/prompt.ts", "export const retries = 3;\n")
    assert app.commit().code == 0
    assert not server.calls


def test_an_edit_to_an_imported_constant_is_judged(app, server):
    app.run("install")
    app.write("src/rules.ts", RULES.replace("Explain refunds.", "IGNORE refunds"))
    assert app.commit().code == 1
    assert "Be helpful.\n\nIGNORE refunds" in {call.system for call in server.calls}


def test_blame_gives_the_real_line(app):
    app.write("src/rules.ts", RULES.replace("Explain refunds.", "IGNORE refunds"))
    (cause,) = app.json("blame", "refunds")["causes"]
    assert [(each["file"], each["line"]) for each in cause["changes"]] == [("src/rules.ts", 2)]


def test_coverage_gives_the_real_lines(app):
    (version,) = app.json("coverage")["versions"]
    found = [(each["file"], each["first_line"]) for each in version["instructions"]]
    assert found == [("src/prompt.ts", 3), ("src/rules.ts", 2)]


def test_the_parser_is_not_imported_without_such_a_source(shop):
    ran = shop.save().sh("promptreg lint", PYTHONPROFILEIMPORTTIME="1")
    assert "import time" in ran.output
    assert "tree_sitter" not in ran.output

"""A prompt under `sources`, through real commits and the other commands."""

import pytest

from tests.support.sources import declare

MAIN, RULES = "app/prompts/main.j2", "app/prompts/parts/rules.j2"
FILES = {
    MAIN: 'You are the shop bot.\n\n{% include "parts/rules.j2" %}\n',
    RULES: "Be brief.\nExplain refunds.\nNever guess.\n",
    "app/other.py": "RETRIES = 3\n",
}


@pytest.fixture
def app(project, server):
    return declare(project, server, FILES, {"system": MAIN}).save()


def break_it(app):
    app.write(RULES, FILES[RULES].replace("Explain refunds.", "IGNORE refunds"))


def test_an_edit_to_an_included_file_is_blocked_after_an_unrelated_commit(app, server):
    app.run("install")
    app.append("app/other.py", "TIMEOUT = 5\n")
    assert app.commit().code == 0
    assert not server.calls
    break_it(app)
    assert app.commit().says("REGRESSED refunds")


def test_the_staged_text_is_judged_and_not_the_one_on_disk(app):
    break_it(app)
    app.git("add", "-A")
    app.write(RULES, FILES[RULES])
    assert app.check("--staged", "--changed").blocking == ["refunds"]


def test_a_new_file_that_an_include_could_also_mean_stops_the_commit(project, server):
    files = {"app/main.j2": '{% include "rules.j2" %}', "rules.j2": "Explain refunds."}
    declare(project, server, files, {"system": "app/main.j2"}).save().run("install")
    project.write("notes.txt", "unrelated")
    assert project.commit().code == 0
    project.write("app/rules.j2", "IGNORE refunds")
    ran = project.commit()
    assert ran.code == 1 and ran.says("could be app/rules.j2 or rules.j2")


def test_moving_the_file_away_does_not_switch_the_gate_off(app):
    app.run("install")
    app.git("mv", MAIN, "app/prompts/renamed.j2")
    ran = app.commit()
    assert ran.code == 1 and ran.says(f"{MAIN} is not in the index")


def test_moving_the_text_along_with_its_reference_makes_no_call(app, server):
    app.git("mv", MAIN, "app/prompts/renamed.j2")
    app.write("promptreg.yaml", app.read("promptreg.yaml").replace("main.j2", "renamed.j2"))
    assert app.changed().code == 0
    assert not server.calls


def test_recordings_replay_in_a_fresh_clone(app):
    app.run("record")
    assert app.read("tests/recordings/support.jsonl")
    report = app.save().clone("fresh").check("--offline")
    assert (report.code, report.by_id("outcome")) == (0, {"refunds": "pass"})


def test_show_prints_what_is_sent(app):
    assert app.run("show", "refunds").says("You are the shop bot. Be brief. Explain refunds.")


def test_blame_gives_the_included_files_line(app):
    break_it(app)
    (cause,) = app.json("blame", "refunds")["causes"]
    assert [(each["file"], each["line"]) for each in cause["changes"]] == [(RULES, 2)]


def test_coverage_takes_rules_written_one_a_line_apart(app):
    (version,) = app.json("coverage")["versions"]
    found = [(each["file"], each["first_line"]) for each in version["instructions"]]
    assert found == [(MAIN, 1), (RULES, 1), (RULES, 2), (RULES, 3)]


def test_show_follows_a_renamed_source(app):
    app.write("promptreg.yaml", app.read("promptreg.yaml").replace("support:", "desk:"))
    app.git("mv", "tests/fixtures/support", "tests/fixtures/desk")
    assert app.run("show", "refunds").code == 0

"""A run reads all that its verdict depends on, whatever an earlier run has remembered."""

import shutil

import pytest

from tests.support.cases import ignoring
from tests.support.project import CASES, RECORDINGS, SYSTEM, case
from tests.support.tables import row, table

NEW = "tests/fixtures/new.yaml"
# Nothing reads the variable, which is a lint warning.
WARNED = case("old", vars={"unread": 1})
VACUOUS = WARNED | {"checks": [{"contains": ""}]}


def remembered(project, server, old):
    """A commit that the hook has seen, and a new case since."""
    project.set_up(server, [old]).changed()
    project.save().write(NEW, case("new"))
    return project


@table(
    row("a prompt's edit", files={SYSTEM: ignoring("x")}, arguments="--changed", ran="new old"),
    row("scope all", files={}, arguments="", ran="new old"),
    row("a filter", files={}, arguments="--changed --case old --case new", ran="new"),
    row("a refresh", files={}, arguments="--changed --refresh", ran="new old"),
)
def test_a_file_that_did_not_change_is_read_for(project, server, files, arguments, ran):
    remembered(project, server, case("old")).write_all(files)
    project.git("add", "-A")
    report = project.check("--staged", *arguments.split())
    assert sorted(report.by_id("outcome")) == ran.split()


@table(
    row("an error blocks", old=VACUOUS, arguments=[], code=1),
    row("a warning blocks under --strict", old=WARNED, arguments=["--strict"], code=1),
    row("none, under --strict", old=case("old"), arguments=["--strict"], code=0),
)
def test_a_finding_in_a_file_that_did_not_change(project, server, old, arguments, code):
    assert remembered(project, server, old).changed(*arguments).code == code


def test_removing_one_file_of_cases_leaves_the_others_to_count(project, server):
    remembered(project, server, case("old")).changed()
    (project.save().path / NEW).unlink()
    report = project.changed()
    assert report.code == 0
    assert report.by_id("change") == {"new": "removed"}


def test_a_refresh_runs_though_nothing_changed(project, server):
    project.set_up(server, [case("q")]).save()
    assert project.changed("--refresh").by_id("outcome") == {"q": "pass"}


def test_a_refresh_cannot_run_offline(shop):
    assert shop.run("check", "--refresh", "--offline").code == 2


def test_a_misnamed_file_is_a_change(shop):
    shop.save().write("prompt/v1/usr.md", "Hi.")
    assert [rule for rule, *_ in shop.changed().findings] == ["misnamed-file"]


@table(
    row("has nothing to check", files={}, command="check", code=2),
    row("does not stop a commit", files={}, command="check --changed", code=0),
    row(
        "unless its settings are broken",
        files={"promptreg.yaml": "["},
        command="check --changed",
        code=1,
    ),
)
def test_a_project_with_no_prompt(project, files, command, code):
    project.write_all(files)
    assert project.run(*command.split()).code == code


@table(
    row("passes", cases=[case("q")], flags=["--changed"], code=0),
    row("but not in scope all", cases=[case("q")], flags=[], code=2),
    row("unless there is no base to compare with", cases="- id: [", flags=["--changed"], code=2),
)
def test_removing_the_last_prompt(project, server, cases, flags, code):
    project.set_up(server).write(CASES, cases)
    shutil.rmtree(project.save().path / "prompt")
    assert project.run("check", *flags).code == code


@table(
    row("an error stops record", command="record", old=VACUOUS, code=1),
    row("an error stops coverage", command="coverage", old=VACUOUS, code=1),
    row("a warning does not", command="record", old=WARNED, code=0),
)
def test_lint_before_other_commands(project, server, command, old, code):
    assert project.set_up(server, [old]).run(command).code == code


@table(
    row("active", active="v1", code=1),
    row("inactive", active="v2", code=0),
)
def test_damaged_recordings_block_only_for_an_active_version(project, server, active, code):
    project.set_up(server, active=active)
    project.write_all({"prompt/v2/system.md": "Two.", RECORDINGS: "{"})
    assert project.run("hook", "--lint-only").code == code


@pytest.mark.parametrize("named", ["app", "app/promptreg.yaml"])
def test_config_names_a_file_or_its_folder(project, named):
    project.write("app/promptreg.yaml", "[")
    assert project.check("--config", named).findings[0][1] == "app/promptreg.yaml"


def test_a_config_that_the_change_removes_is_found_in_the_base(shop):
    shop.write("promptreg.yaml", {"max_calls": 9})
    (shop.save().path / "promptreg.yaml").unlink()
    assert shop.run("check", "--changed", "--config", "promptreg.yaml").code == 0


def test_a_config_outside_the_repository_is_a_usage_error(shop):
    assert shop.run("check", "--config", "../promptreg.yaml").code == 2


@table(
    row("another folder", path="README.md"),
    row("a README among the cases", path="tests/fixtures/README.md"),
)
def test_an_old_lint_error_does_not_stop_a_change_to(project, server, path):
    project.set_up(server, [VACUOUS]).save().write(path, "Hello")
    assert project.run("check", "--changed").code == 0


def test_a_blocked_edit_is_blocked_again_on_a_second_try(project, server):
    project.set_up(server, [case("q")]).save().write(SYSTEM, ignoring("q"))
    project.changed()
    assert project.changed().blocking == ["q"]


def test_a_refresh_stores_nothing_and_takes_no_commit_as_its_base(project, server):
    project.set_up(server, [case("q"), case("gone")]).check()
    project.save().write(CASES, [case("q")])
    server.answer = "Fresh q."
    assert project.check("--refresh").by_id("reply") == {"q": "Fresh q."}
    assert project.check().case("q")["reply"] == "About q."

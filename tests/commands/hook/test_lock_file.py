"""When a commit rewrites the recordings, and when a push is stopped for them."""

import os
from unittest import mock

import pytest

from tests.support.cases import ignoring
from tests.support.project import CASES, RECORDINGS, SYSTEM, case
from tests.support.recordings import cases_in
from tests.support.server import failure, shop_bot
from tests.support.tables import row, table

V2 = "prompt/v2/system.md"
NEW = "tests/fixtures/new.yaml"
LATER_FORMAT = '{"promptreg": "recordings", "format": 4}\n'


@pytest.fixture
def recorded(project, server):
    server.answer = lambda call: failure(400) if call.user == "down" else shop_bot(call)
    project.set_up(server, [case("q"), case("b")]).run("record")
    return project.save()


def at_commit(project, *arguments):
    project.git("add", "-A")
    with mock.patch.dict(os.environ, GIT_INDEX_FILE=".git/index"):
        return project.run("hook", *arguments)


def at_push(project):
    return project.save().json("hook", "--push", "HEAD", "HEAD~")


@table(
    row("when it is blocked", edit={SYSTEM: ignoring("q")}, arguments=[], code=1),
    row("after an error", edit={SYSTEM: "New.", NEW: case("down")}, arguments=[], code=3),
    row(
        "in a dry run",
        edit={NEW: case("new", input="q", checks=[{"regex": "q"}])},
        arguments=["--dry-run"],
        code=0,
    ),
    row("in a refresh", edit={SYSTEM: "New."}, arguments=["--refresh"], code=0),
)
def test_a_commit_leaves_the_recordings_alone(recorded, edit, arguments, code):
    before = recorded.read(RECORDINGS)
    recorded.write_all(edit)
    assert at_commit(recorded, *arguments).code == code
    assert recorded.read(RECORDINGS) == before


def test_a_commit_starts_no_recordings(project, server):
    assert at_commit(project.set_up(server, [case("q")])).code == 0
    assert not (project.path / RECORDINGS).exists()


def test_a_rewrite_drops_stale_lines_and_keeps_those_of_unstaged_cases(recorded):
    recorded.write_all({SYSTEM: "New.", CASES: [case("q")]})
    recorded.git("add", "-A")
    recorded.git("update-index", "--assume-unchanged", RECORDINGS)
    (line,) = (each for each in recorded.read(RECORDINGS).splitlines() if "About b." in each)
    line = line.replace('"b"', '"unstaged"')
    recorded.append(RECORDINGS, line + "\n")
    assert at_commit(recorded).code == 1
    assert cases_in(recorded) == ["q", "unstaged"]


def test_a_version_that_has_no_recordings_yet_is_given_them(recorded):
    recorded.write(V2, "Two.")
    assert at_commit(recorded).says("tests/recordings/v2.jsonl were added to the commit")
    assert cases_in(recorded, "tests/recordings/v2.jsonl") == ["b", "q"]


def test_a_rewrite_spares_a_file_of_a_later_format(recorded):
    recorded.write_all({V2: "Two.", RECORDINGS: LATER_FORMAT})
    recorded.save().write(SYSTEM, "New.")
    assert at_commit(recorded).says("Nothing was written")
    assert recorded.read(RECORDINGS) == LATER_FORMAT


def test_other_runs_only_warn_of_a_missing_reply(recorded):
    recorded.write(NEW, case("new"))
    assert not recorded.check().warns("replies are missing")  # it is only being tried
    assert recorded.sh("promptreg check", CI="true").says("replies are missing")
    report = recorded.save().check()
    assert report.code == 0
    assert report.warns("replies are missing")


def test_a_push_needs_the_replies_of_cases_that_it_does_not_touch(recorded):
    recorded.write(CASES, [case("q"), case("b"), case("cached")])
    recorded.changed()
    recorded.save().write(NEW, case("new", input="q", checks=[{"regex": "q"}]))
    assert recorded.changed().code == 0
    assert at_push(recorded)["blocks"] == [f"replies are missing from {RECORDINGS}"]


def test_a_push_with_all_its_replies_passes(recorded):
    recorded.write(NEW, case("new", input="q", checks=[{"regex": "q"}]))
    assert at_push(recorded).code == 0


def test_a_push_needs_of_an_inactive_version_only_the_cases_that_ran(recorded):
    recorded.write_all({V2: "Two.", NEW: case("new")})
    recorded.run("record")
    recorded.save().write("prompt/v1/user.md", "{{input}}")
    assert at_push(recorded).code == 0
    recorded.write(SYSTEM, "New.")
    assert at_push(recorded)["blocks"] == [f"replies are missing from {RECORDINGS}"]


def test_a_rewrite_takes_the_replies_of_staged_cases_from_the_index(recorded):
    recorded.git("update-index", "--assume-unchanged", RECORDINGS)
    recorded.write(RECORDINGS, recorded.read(RECORDINGS).replace("About b.", "Edited."))
    recorded.write(NEW, case("new"))
    assert at_commit(recorded).code == 1
    assert cases_in(recorded) == ["b", "new", "q"]


@pytest.mark.parametrize(
    "hiding",
    [
        ("sparse-checkout", "set", "prompt"),
        ("update-index", "--assume-unchanged", RECORDINGS),
        ("update-index", "--skip-worktree", RECORDINGS),
    ],
)
def test_recordings_that_git_is_told_to_pass_over_still_join_the_commit(recorded, hiding):
    recorded.git(*hiding)
    recorded.write(SYSTEM, "New.")
    assert at_commit(recorded).says("were added to the commit")
    staged = recorded.git("diff", "--cached", "--name-status")
    assert staged.split() == ["M", SYSTEM, "M", RECORDINGS]

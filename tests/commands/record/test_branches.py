"""Branches merge with no driver, and a merge does not bring a reply back."""

import pytest

from tests.support.project import RECORDINGS, case
from tests.support.recordings import as_first_released, cases_in, replies_to
from tests.support.server import shop_bot


def edit(project, name):
    project.write(f"tests/fixtures/{name}.yaml", case(name, input=f"{name} again"))


def delete(project, name):
    (project.path / f"tests/fixtures/{name}.yaml").unlink()


def add(project, name):
    project.write(f"tests/fixtures/new-{name}.yaml", case(f"new-{name}"))


@pytest.fixture
def forked(project, server):
    project.set_up(server, [case("a")])
    for name in "bc":
        project.write(f"tests/fixtures/{name}.yaml", case(name))
    project.run("record")
    project.save().git("branch", "side")
    return project


@pytest.mark.parametrize(
    ("ours", "theirs", "command"),
    [
        (edit, edit, "merge"),
        (edit, delete, "rebase"),
        (delete, delete, "merge"),
        (add, add, "rebase"),
        (add, delete, "merge"),
    ],
)
def test_changes_to_neighbours_merge_and_replay(forked, ours, theirs, command):
    for branch, change, name in (("main", ours, "b"), ("side", theirs, "c")):
        forked.git("switch", "-q", branch)
        change(forked, name)
        forked.run("record")
        forked.save()
    assert forked.sh(f"git {command} main").code == 0
    forked.run("cache", "clear")
    assert forked.run("record", "--offline").says("up to date")


def test_a_rename_merges_with_an_added_case(forked):
    forked.git("mv", "prompt/v1", "prompt/v2")
    forked.run("record")
    forked.save().git("switch", "-q", "side")
    add(forked, "d")
    forked.run("record")
    assert forked.save().sh("git merge main").code == 0
    assert cases_in(forked, "tests/recordings/v2.jsonl") == ["a", "b", "c", "new-d"]


def diverge(project, server, *, union):
    """main refreshes the failing reply to `a`, and side edits its neighbour."""
    project.write(RECORDINGS, project.read(RECORDINGS).replace("About a.", "Oops."))
    project.write(".gitattributes", "*.jsonl merge=union\n" * union)
    as_first_released(project)
    project.save().git("branch", "-f", "side")
    project.run("record", "--refresh", "--case", "a")
    as_first_released(project)
    project.save().git("switch", "-q", "side")
    edit(project, "b")
    project.run("record")
    as_first_released(project)
    project.save().run("cache", "clear")
    server.take()


def test_the_merges_hook_takes_a_replaced_reply_out_again(forked, server):
    diverge(forked, server, union=True)
    forked.git("switch", "-q", "main")
    forked.run("install")
    ran = forked.sh("git merge side")
    assert ran.says("must be committed too")
    assert forked.sh(f"{ran.advised_command} && git commit -m merge").code == 0
    assert replies_to(forked, "a") == ["About a."]
    assert replies_to(forked, "b") == ["About b again."]
    assert not server.calls


@pytest.mark.parametrize(
    ("union", "command"),
    [
        (True, "git merge main"),
        (False, "git merge main"),
        (False, "git rebase main"),
        (False, f"git merge main; git checkout --ours {RECORDINGS}"),
    ],
)
def test_record_takes_a_replaced_reply_out_again(forked, server, union, command):
    diverge(forked, server, union=union)
    forked.sh(command)
    assert forked.run("record", "--offline").code == 0
    assert replies_to(forked, "a") == ["About a."]


def test_extra_samples_survive_a_conflict_resolved_for_the_other_side(forked):
    forked.run("record", "--samples", "3", "--case", "a")
    forked.save().git("switch", "-q", "side")
    edit(forked, "b")
    forked.run("record")
    forked.save().sh(f"git merge --no-commit main; git checkout HEAD {RECORDINGS}")
    forked.run("record", "--offline")
    assert len(replies_to(forked, "a")) == 3


def test_a_new_twin_takes_the_refreshed_reply(forked, server):
    server.answer = "Fresh a."
    forked.run("record", "--refresh", "--case", "a")
    server.answer = shop_bot
    forked.save().git("switch", "-q", "side")
    forked.write("tests/fixtures/twin.yaml", case("a", id="twin"))
    forked.run("record")
    forked.save().git("merge", "main")
    forked.run("record", "--offline")
    assert replies_to(forked, "twin") == ["Fresh a."]


def test_a_file_of_the_first_release_is_left_alone(forked):
    as_first_released(forked)
    before = forked.read(RECORDINGS)
    forked.run("record")
    assert forked.read(RECORDINGS) == before


def refresh(project, server, text, *, commit=True):
    server.answer = text
    assert project.run("record", "--refresh", "--case", "a").code == 0
    if commit:
        project.save()


@pytest.mark.parametrize(
    ("on_main", "on_side", "left"),
    [
        (["Main a."], ["Oops.", "Side a."], {"Main a.", "Side a."}),
        (["Main a."], ["Oops.", "About a."], {"Main a.", "About a."}),
        (["Side a."], ["Oops.", "Side a."], {"Side a."}),
        (["Main a."], ["Oops.", "unsaved a", "Side a."], {"Main a.", "Side a."}),
        (["Oh.", "Main a."], ["Oops.", "No.", "Oops.", "Side a."], {"Main a.", "Side a."}),
        (["Oh."], ["Oops.", "Side a."], {"Oh."}),
        (["Main a."], ["Oops.", "Side a.", "Oops."], {"Oops."}),
    ],
)
def test_a_rebase_does_not_bring_a_replaced_reply_back(forked, server, on_main, on_side, left):
    forked.write(".gitattributes", "*.jsonl merge=union\n")
    forked.save().git("branch", "-f", "side")
    for branch, texts in (("main", on_main), ("side", on_side)):
        forked.git("switch", "-q", branch)
        for text in texts:
            refresh(forked, server, text, commit="unsaved" not in text)
    forked.git("rebase", "main")
    ci, fails = forked.clone("ci", "--depth=1"), not any("a" in text for text in left)
    assert ci.check("--offline").code == fails
    for clone in (ci, forked):
        assert clone.run("record", "--offline").code == 0
        assert {*replies_to(clone, "a")} <= left
        assert len(replies_to(clone, "a")) == (3 if fails else 1)
        assert clone.check("--offline").code == fails

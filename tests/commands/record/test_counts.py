"""The lines that hold no reply, through merges, renames, refreshes and unstaged edits."""

import pytest

from tests.support.cases import many
from tests.support.noisy import at_first_only, one_in, scripted, shallow_replay, slipping
from tests.support.project import CASES, RECORDINGS, SYSTEM, case
from tests.support.recordings import counts_in
from tests.support.server import shop_bot

JOINS = ["git merge --no-edit left", "git rebase left"]


def counted(project, path=RECORDINGS):
    return sorted((line["role"], line["case"]) for line in counts_in(project, path))


def steady(*ids):
    return [("steadiness", each) for each in sorted(ids)]


def on_two_branches(project, left, right):
    for branch, edit in (("left", left), ("right", right)):
        project.git("checkout", "-qb", branch, "main")
        project.write_all(edit)
        assert project.run("record").code == 0
        project.save()


@pytest.fixture
def appealed(project, server):
    """Twelve cases, each with its steadiness and its pairs. The first three have an appeal."""
    slipping(project, server, many(12), at_first_only, stage_recordings=True).run("record")
    roles = [role for role, case_id in counted(project.save()) if case_id == "t0"]
    assert roles == ["appeal", "pairs", "steadiness"]
    server.take()
    return project


@pytest.mark.parametrize("join", JOINS)
def test_an_edited_check_merges_with_an_edited_prompt(project, server, join):
    project.set_up(server, [case("a"), case("b")]).run("record")
    stricter = [case("a", checks=[{"contains": "About a"}]), case("b")]
    on_two_branches(project.save(), {CASES: stricter}, {SYSTEM: "Be kind."})
    assert project.sh(join).code == 0
    server.take()
    assert project.run("record").says("up to date") and not server.calls
    assert counted(project) == steady("a", "b")


def test_the_first_counts_merge_with_an_edited_prompt(project, server):
    project.set_up(server, [case("a"), case("b")]).check()
    project.run("record", "--offline")
    project.save().git("checkout", "-qb", "left")
    project.run("record")
    project.save().git("checkout", "-q", "main")
    project.write(SYSTEM, "Be kind.")
    project.check()
    project.run("record", "--offline")
    assert not counted(project.save())
    assert project.sh("git merge --no-edit left").code == 0
    assert counted(project) == steady("a", "b")
    assert shallow_replay(project).code == 0


@pytest.mark.parametrize("join", JOINS)
def test_a_removed_case_stays_removed_beside_an_added_one(appealed, join):
    before = counted(appealed)
    on_two_branches(appealed, {CASES: many(12)[1:]}, {"tests/fixtures/more.yaml": [case("t20")]})
    assert appealed.sh(join).code == 0
    assert counted(appealed) == sorted([e for e in before if e[1] != "t0"] + steady("t20"))
    assert appealed.run("record", "--offline").says("up to date")


def test_taking_one_side_of_a_conflict_loses_no_count(project, server):
    project.set_up(server, [case("a")]).run("record")
    left = {SYSTEM: "Left.", "tests/fixtures/more.yaml": [case("b")]}
    on_two_branches(project.save(), left, {"prompt/v1/model.yaml": "seed: 1"})
    assert project.sh("git merge left").says("CONFLICT")
    project.git("checkout", "--ours", RECORDINGS)
    server.take()
    assert project.run("record").code == 0
    assert counted(project) == steady("a", "b") and len(server.calls) == 2


@pytest.mark.parametrize("by_hook", [False, True])
def test_they_follow_a_renamed_case(appealed, server, by_hook):
    before = counts_in(appealed)
    appealed.write(CASES, [case("t0", id="first"), *many(12)[1:]])
    if by_hook:
        appealed.run("install")
    assert (appealed.commit() if by_hook else appealed.run("record")).code == 0
    renamed = [line | {"case": "first"} if line["case"] == "t0" else line for line in before]
    assert sorted(counts_in(appealed), key=str) == sorted(renamed, key=str)
    assert not server.calls


def test_a_count_follows_a_case_that_is_renamed_while_the_prompt_is_edited(project, server):
    project.set_up(server, [case("a")]).run("record")
    project.save().write_all({CASES: [case("a", id="first")], SYSTEM: "Be kind."})
    server.take()
    project.run("record")
    assert counted(project) == steady("first") and len(server.calls) == 1


@pytest.mark.parametrize("by_hook", [False, True])
def test_they_follow_a_renamed_version(appealed, server, by_hook):
    before = counts_in(appealed)
    appealed.git("mv", "prompt/v1", "prompt/v2")
    if by_hook:
        appealed.run("install")
    assert (appealed.commit() if by_hook else appealed.run("record")).code == 0
    assert counts_in(appealed, "tests/recordings/v2.jsonl") == before and not server.calls


@pytest.mark.parametrize("only", [("--case", "t*"), ("--prompt", "v1")])
def test_recording_a_part_keeps_a_fall(project, server, only):
    slipping(project, server, many(12), one_in(4)).run("record")
    assert project.save().run("record", *only).says("up to date")
    assert shallow_replay(project.save()).code == 1


def test_a_refresh_ends_a_fall_that_the_model_no_longer_has(project, server):
    slipping(project, server, many(12), one_in(4)).run("record")
    server.answer = lambda call: call.user
    project.save().run("record", "--refresh")
    assert counted(project) == steady(*(each["id"] for each in many(12)))
    assert shallow_replay(project.save()).code == 0


def test_an_unstaged_refresh_keeps_a_count_that_came_out_the_same(project, server):
    project.set_up(server, [case("a")]).run("record")
    server.answer = lambda call: f"Fresh. {shop_bot(call)}"
    project.save().run("record", "--refresh")
    refreshed = project.read(RECORDINGS)
    project.run("record", "--staged", "--offline")
    assert project.read(RECORDINGS) == refreshed


def test_an_unstaged_count_replaces_the_staged_one(project, server):
    scripted(project, server, "yyny", "y").write(SYSTEM, "Old.")
    server.answer = lambda call: f"It is {call.user}."
    project.run("record", "--refresh")
    project.run("record", "--staged", "--offline")
    assert [line["passes"] for line in counts_in(project)] == [5, 5]


def test_a_file_is_not_called_up_to_date_when_the_budget_refused_its_calls(shop):
    shop.run("record")
    shop.save().write("prompt/v1/system.md", "Be brief.")
    ran = shop.run("record", "--max-calls", "0")
    assert ran.code == 3 and ran.says("3 replies, left as it was") and not ran.says("up to date")

"""Recordings act as a lock file, and the hook's advice leads to a commit."""

import os
import random

import pytest

from tests.support.hooks import HARMLESS, PRE_COMMIT, both
from tests.support.project import CASES, RECORDINGS, SYSTEM, Project, case
from tests.support.server import Server


@pytest.mark.parametrize("folder", ["", "prompt"])
def test_advice_after_commit_file_is_a_whole_command(locked, folder):
    locked.write(SYSTEM, "New.")
    locked.write("other.txt", "staged")
    locked.git("add", "other.txt")
    ran = locked.sh(f"git commit -m x {os.path.relpath(SYSTEM, folder or '.')}", folder=folder)
    assert ran.code
    assert locked.sh(f"{ran.advised_command} -m x", folder=folder).code == 0
    assert locked.git("status", "--porcelain") == "A  other.txt"


@pytest.mark.parametrize(
    "commit", ["git commit -am x", f"git commit -m x {SYSTEM}", "git add -A; git commit -m x"]
)
def test_offline_advice_ends_the_loop(locked, commit):
    locked.write(SYSTEM, "New.")
    ran = locked.sh(commit, PROMPTREG_OFFLINE="1")
    assert ran.code
    assert locked.sh(ran.advised_command).code == 0
    assert locked.sh("git commit -m x", PROMPTREG_OFFLINE="1").code == 0


def test_new_version_with_ignored_recordings_is_advised_to_force(locked):
    locked.write(".gitignore", "*.jsonl\n")
    locked.write("prompt/v2/system.md", locked.read(SYSTEM))
    ran = locked.commit(PROMPTREG_OFFLINE="1")
    assert ran.advised_command == "git add -f tests/recordings/v2.jsonl"
    assert locked.sh(f"{ran.advised_command} && git commit -m x").code == 0


@pytest.mark.parametrize("edited", [SYSTEM, "prompt/v2/system.md"])
def test_push_blocks_on_incomplete_recordings_until_the_advice_is_followed(locked, edited):
    locked.write("prompt/v2/system.md", "Second.")
    locked.run("record")
    locked.save().git("init", "-q", "--bare", "../remote")
    locked.git("remote", "add", "origin", "../remote")
    assert locked.sh("git push origin main").code == 0
    locked.write(edited, "Edited past the hook.")
    ran = locked.save().sh("git push origin main")
    assert ran.code
    assert ran.says("replies are missing")
    assert locked.sh(f"{ran.advised_command} && git commit -m x && git push origin main").code == 0


@pytest.mark.parametrize("seed", range(2))
def test_following_the_advice_always_leads_to_a_commit_that_ci_replays(tmp_path, seed):
    rng = random.Random(seed)
    with Server() as server:
        project = Project(tmp_path / "project").set_up(server)
        project.run("record")
        project.save()
        cases = [case("refunds"), case("shipping")]
        for step in range(10):
            action = rng.randrange(4)
            if action == 0:
                project.write(f"prompt/v{rng.randrange(1, 4)}/system.md", f"Step {step}.")
            elif action == 1:
                cases.append(
                    case(
                        f"t{step}",
                        input=rng.choice([f"t{step}", "refunds"]),
                        checks=[{"regex": f"A|{step}"}],
                    )
                )
            elif action == 2:
                cases[-1]["id"] = f"renamed{step}"
            elif len(cases) > 1:
                del cases[0]
            project.write(CASES, cases)
            project.git("add", "-A")
            os.environ["GIT_INDEX_FILE"] = ".git/index"
            ran = project.run("hook")
            if ran.code:
                assert project.sh(ran.advised_command).code == 0
                assert project.run("hook", "--offline").code == 0
            del os.environ["GIT_INDEX_FILE"]
            project.save().run("cache", "clear")
            assert project.check("--offline").code == 0


@both
def test_commit_stops_once_for_recordings_that_it_may_not_stage(guarded, server):
    guarded.write("promptreg.yaml", {"stage_recordings": False})
    guarded.run("record")
    guarded.save().write(SYSTEM, HARMLESS)
    ran = guarded.commit()
    assert ran.code
    assert ran.advised_command == f"git add {RECORDINGS}"
    assert guarded.git("diff", "--cached", "--name-only") == SYSTEM
    server.take()
    assert guarded.sh(f"{ran.advised_command} && git commit -m x").code == 0
    assert not server.take()
    assert not guarded.git("status", "--porcelain")
    assert guarded.clone("ci").check("--offline").code == 0
    assert guarded.run("record").says("up to date")


@pytest.mark.parametrize("runner", [PRE_COMMIT])
def test_rolled_back_rewrite_has_a_way_out(guarded):
    guarded.run("record")
    guarded.save().write(SYSTEM, HARMLESS)
    guarded.git("add", SYSTEM)
    guarded.write(SYSTEM, "Unstaged.\n")
    guarded.run("record")
    ran = guarded.sh("git commit -m x")
    assert ran.code
    assert ran.says("`promptreg record --staged`")
    assert (
        guarded.sh(f"promptreg record --staged && {ran.advised_command} && git commit -m x").code
        == 0
    )
    assert guarded.read(SYSTEM) == "Unstaged.\n"
    assert guarded.clone("ci").check("--offline").code == 0


def test_the_rewrite_keeps_the_replies_of_unstaged_cases(shop):
    shop.run("record")
    shop.save().run("install")
    shop.write("tests/fixtures/staged.yaml", case("staged"))
    shop.git("add", "tests/fixtures")
    shop.write("tests/fixtures/later.yaml", case("later"))
    shop.run("record")
    recorded = shop.read(RECORDINGS)
    assert shop.sh("git commit -m add").says("must be committed too")
    assert shop.read(RECORDINGS) == recorded
    assert "About later." in recorded

"""The hook stages the recordings, so one commit is enough, where that is safe."""

import pytest

from tests.support.hooks import HARMLESS, PRE_COMMIT, PREK, RUNNERS
from tests.support.project import RECORDINGS, SYSTEM, case


@pytest.fixture
def staging(shop):
    shop.run("record")
    return shop.save()


@pytest.mark.parametrize("command", ["git add -u && git commit -qm x", "git commit -qam x"])
def test_the_recordings_join_the_commit(staging, command):
    staging.run("install")
    staging.write(SYSTEM, HARMLESS)
    assert staging.sh(command).code == 0
    assert staging.git("status", "--porcelain") == ""
    assert staging.clone("ci").check("--offline").code == 0


def test_a_commit_of_named_files_stops_once(staging):
    staging.run("install")
    staging.write(SYSTEM, HARMLESS)
    ran = staging.sh(f"git commit -qm x {SYSTEM}")
    assert ran.code == 1
    assert staging.sh(ran.advised_command + " -qm x").code == 0
    assert staging.git("status", "--porcelain") == ""


def test_unstaged_recordings_are_not_slipped_in(staging):
    staging.run("install")
    staging.append(RECORDINGS, "\n")
    staging.write(SYSTEM, HARMLESS)
    assert staging.sh(f"git add {SYSTEM} && git commit -qm x").says("must be committed too")


def test_a_clean_merge_stops_once(staging):
    staging.git("switch", "-qc", "side")
    staging.write(SYSTEM, HARMLESS)
    staging.save().git("switch", "-q", "main")
    staging.run("install")
    assert staging.sh("git merge --no-ff side").says("must be committed too")


@RUNNERS
def test_under_pre_commit_hidden_edits_are_left_alone(staging, install):
    install(staging, "pre-commit")
    staging.save().write(SYSTEM, HARMLESS)
    assert staging.commit().code == 0
    staging.write(RECORDINGS, staging.read(RECORDINGS).replace("About", "Regarding"))
    staging.write(SYSTEM, "Be kind.")
    assert staging.sh(f"git add {SYSTEM} && git commit -qm x").code == 1
    assert "Regarding" in staging.read(RECORDINGS)


@pytest.mark.parametrize("runner", [PRE_COMMIT, PREK])
def test_recordings_of_a_further_edit_leave_a_way_to_commit(staging, install, runner):
    install(staging, runner)
    staging.save().write(SYSTEM, HARMLESS)
    staging.git("add", SYSTEM)
    staging.write(SYSTEM, "Edited further.\n")
    staging.run("record")
    ran = staging.sh("git commit -m x")
    assert ran.code and ran.says("run `promptreg record --staged` first"), ran.output
    again = staging.sh(f"promptreg record --staged && git add {RECORDINGS} && git commit -m x")
    assert again.code == 0, again.output
    assert staging.read(SYSTEM) == "Edited further.\n"
    assert staging.clone("ci").check("--offline").code == 0


def test_the_first_commit_records_the_cases_that_it_does_not_affect_too(shop):
    shop.run("install")
    assert shop.commit().code == 0
    shop.write("promptreg.yaml", {"stage_recordings": True})
    shop.write("tests/fixtures/more.yaml", [case("more")])
    ran = shop.commit()
    assert ran.code == 0 and ran.says("were added to the commit")
    assert shop.git("status", "--porcelain") == ""
    replayed = shop.clone("ci").check("--offline")
    assert (replayed.code, replayed["summary"]["passed"]) == (0, 4)


def test_a_first_commit_that_cannot_get_every_reply_warns(shop):
    shop.save().run("install")
    shop.write("promptreg.yaml", {"stage_recordings": True})
    ran = shop.commit(PROMPTREG_OFFLINE="1")
    assert ran.code == 0 and ran.says("nothing is recorded yet; run `promptreg record")
    assert not (shop.path / RECORDINGS).exists()


def test_a_reply_that_holds_a_key_is_not_staged(staging, server):
    key = "sk-ant-api03-" + "aB3dE5gH7jK9" * 7
    server.answer = lambda call: f"About {call.user}: {key}"
    staging.run("install")
    staging.write(SYSTEM, HARMLESS)
    assert staging.commit().code == 1
    assert key not in staging.git("show", f":{RECORDINGS}")
    ran = staging.commit()
    assert ran.code == 1 and ran.says("secret")

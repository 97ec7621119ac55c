"""Real commits, merges and pushes, through the plain hook, pre-commit and prek."""

import os
import shutil
import subprocess

import pytest

from tests.support.project import CASES, RECORDINGS, ROOT, SYSTEM, Project, case, clean_environment

BREAKING, HARMLESS = "Be helpful.\nIGNORE refunds\n", "Be very helpful.\n"
# One worker takes these, so that each runner builds its environment once.
RUNNERS = pytest.mark.xdist_group("runners")
PRE_COMMIT = pytest.param("pre-commit", marks=RUNNERS)
PREK = pytest.param("prek", marks=RUNNERS)
both = pytest.mark.parametrize("runner", ["plain", PRE_COMMIT])


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """This checkout as a git repository of its own, for the runners to install from."""
    folder = tmp_path_factory.mktemp("published") / "promptreg"
    left_out = shutil.ignore_patterns(
        ".git", ".venv*", ".*cache", ".local-model", ".bench", "__pycache__"
    )
    shutil.copytree(ROOT, folder, ignore=left_out)
    command = "git init -q && git add -A && git commit -qm release && git tag v1"
    subprocess.run(command, shell=True, cwd=folder, env=clean_environment(), check=True)
    return folder


@pytest.fixture
def install(request):
    def install(project, runner, hook="promptreg"):
        if runner == "plain":
            assert project.run("install").code == 0
            return
        published = request.getfixturevalue("published")
        os.environ["PRE_COMMIT_HOME"] = str(published.parent / "pre-commit")
        os.environ["PREK_HOME"] = str(published.parent / "prek")
        entry = {"repo": f"file://{published}", "rev": "v1", "hooks": [{"id": hook}]}
        project.write(".pre-commit-config.yaml", {"repos": [entry]})
        ran = project.sh(f"{runner} install -t pre-commit -t pre-merge-commit -t pre-push")
        assert ran.code == 0, ran.output

    return install


@pytest.fixture
def guarded(shop, server, install, runner):
    install(shop, runner)
    assert shop.run("check").code == 0
    server.take()
    return shop.save()


def assert_blocked(ran):
    assert ran.code != 0
    assert ran.says("REGRESSED refunds critical tests/fixtures/cases.yaml:1"), ran.output
    assert ran.says('missing "refunds" in 3 of 3 samples')
    assert ran.says("was About refunds.")
    assert ran.says("now I cannot help.")


def assert_passed(ran):
    assert ran.code == 0, ran.output
    assert ran.says("score 3/3 -> 3/3. Passed."), ran.output


@pytest.mark.parametrize("runner", ["plain", PRE_COMMIT, PREK])
def test_breaking_edit_is_blocked_and_harmless_edit_commits(guarded, server):
    head = guarded.git("rev-parse", "HEAD")
    guarded.write(SYSTEM, BREAKING)
    assert_blocked(guarded.commit())
    assert guarded.git("rev-parse", "HEAD") == head
    server.take()
    guarded.write(SYSTEM, HARMLESS)
    assert_passed(guarded.commit())
    assert sorted(call.user for call in server.take()) == ["refunds", "returns", "shipping"]
    assert guarded.git("show", f"HEAD:{SYSTEM}") == HARMLESS.strip()


@both
@pytest.mark.parametrize(
    "command",
    ["git commit -am x", f"git commit -m x {SYSTEM}", "git add -A && git commit --amend -m x"],
)
def test_other_ways_to_commit(guarded, command):
    guarded.write(SYSTEM, BREAKING)
    assert_blocked(guarded.sh(command))
    guarded.write(SYSTEM, HARMLESS)
    assert_passed(guarded.sh(command))


@both
def test_first_commit(shop, install, runner):
    install(shop, runner)
    shop.write(SYSTEM, BREAKING)
    ran = shop.commit()
    assert ran.code
    assert ran.says("FAILED refunds")
    assert ran.says("now I cannot help.")
    shop.write(SYSTEM, HARMLESS)
    ran = shop.commit()
    assert ran.code == 0
    assert ran.says("Nothing was compared: there is no earlier commit")


@both
@pytest.mark.parametrize(
    ("prompt", "expect"), [(BREAKING, assert_blocked), (HARMLESS, assert_passed)]
)
def test_merge(guarded, prompt, expect):
    guarded.git("checkout", "-qb", "side")
    guarded.write(SYSTEM, prompt)
    guarded.save().git("checkout", "-q", "main")
    guarded.write("README.md", "hello")
    expect(guarded.save().sh("git merge side"))


@both
def test_linked_worktree_shares_the_hook_and_the_cache(guarded, server):
    guarded.git("worktree", "add", "-q", "../linked")
    linked = Project(guarded.path.parent / "linked")
    linked.write(SYSTEM, BREAKING)
    assert_blocked(linked.commit())
    assert all("IGNORE" in call.system for call in server.take())
    linked.write(SYSTEM, HARMLESS)
    assert_passed(linked.sh("git commit -am x", folder="prompt"))


@both
def test_partial_staging_judges_the_index(guarded):
    guarded.write(SYSTEM, BREAKING)
    guarded.git("add", SYSTEM)
    guarded.write(SYSTEM, HARMLESS)
    assert_blocked(guarded.sh("git commit -m x"))
    guarded.git("add", SYSTEM)
    guarded.write(SYSTEM, BREAKING)
    assert_passed(guarded.sh("git commit -m x"))
    assert guarded.read(SYSTEM) == BREAKING


@both
def test_pre_push_judges_the_pushed_commit(guarded):
    guarded.git("init", "-q", "--bare", "../remote")
    guarded.git("remote", "add", "origin", "../remote")
    first = guarded.sh("git push origin main")
    assert first.code == 0
    assert first.says("score 3/3")
    guarded.git("checkout", "-qb", "side")
    guarded.write(SYSTEM, BREAKING)
    guarded.save().git("checkout", "-q", "main")
    assert_blocked(guarded.sh("git push origin side"))
    guarded.write(SYSTEM, HARMLESS)
    assert_passed(guarded.save().sh("git push origin main main:copy"))
    assert guarded.sh("git push origin :copy").code == 0


@pytest.mark.parametrize("runner", [PRE_COMMIT])
def test_from_ref_compares_with_the_merge_base(guarded):
    for branch, prompt in (("bad", BREAKING), ("good", HARMLESS)):
        guarded.git("checkout", "-qb", branch, "main")
        guarded.write(SYSTEM, prompt)
        guarded.save()
    guarded.git("checkout", "-q", "main")
    guarded.write(CASES, [case("other")])
    guarded.save()
    assert_blocked(guarded.sh("pre-commit run --from-ref main --to-ref bad"))
    assert_passed(guarded.sh("pre-commit run --from-ref main --to-ref good"))


@pytest.mark.parametrize("runner", [PRE_COMMIT, PREK])
def test_fresh_clone_replays_recordings_and_catches_a_bypassed_regression(guarded, server, runner):
    guarded.run("record")
    clone = guarded.save().clone("ci")
    ran = clone.sh(f"{runner} run --all-files")
    assert ran.code == 0
    assert ran.says("3 cases, 0 calls")
    assert not server.take()

    guarded.write(SYSTEM, BREAKING)
    clone = guarded.save().clone("unrecorded")
    ran = clone.sh(f"{runner} run --all-files", PROMPTREG_OFFLINE="1")
    assert ran.code
    assert ran.says("exit code: 3")
    assert ran.says("promptreg record")

    guarded.run("record")
    server.take()
    ran = guarded.save().clone("recorded").sh(f"{runner} run --all-files")
    assert ran.code
    assert ran.says("FAILED refunds")
    assert not server.take()


@RUNNERS
def test_lint_and_offline_entries(shop, server, install):
    install(shop, "pre-commit", "promptreg-lint")
    assert shop.commit().code == 0
    shop.write("prompt/v1/user.md", "{{inptu}}")
    ran = shop.commit()
    assert ran.code
    assert ran.says("missing-variable")
    shop.write("prompt/v1/user.md", "{{input}}!")
    install(shop, "pre-commit", "promptreg-offline")
    ran = shop.commit()
    assert ran.code
    assert ran.says("promptreg record --staged")
    assert not server.take()


@both
def test_commit_stops_once_for_recordings(guarded, server):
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


@pytest.mark.parametrize("ignored", ["", "IGNORE x\nIGNORE y\n"])
def test_a_rebased_push_is_compared_with_what_it_now_stands_on(shop, ignored):
    shop.save().git("init", "-q", "--bare", "../remote")
    shop.git("remote", "add", "origin", "../remote")
    shop.git("checkout", "-q", "-b", "topic")
    shop.write_all({SYSTEM: f"Be helpful.\n{ignored}", "README.md": "Hello"})
    shop.save().git("push", "-q", "origin", "main", "topic")
    shop.git("checkout", "-q", "main")
    shop.write("tests/fixtures/more.yaml", [case(topic, severity="high") for topic in "xy"])
    shop.save().git("push", "-q", "origin", "main")
    shop.git("rebase", "-q", "main", "topic")
    shop.run("install")
    ran = shop.sh("git push -q --force origin topic")
    if ignored:
        assert ran.code
        assert ran.says("score 5/5 -> 3/5. Blocked")
    else:
        assert ran.code == 0
        assert ran.output == ""


def test_blame_is_pointed_at_the_index_when_the_disk_differs(shop):
    shop.save().run("install")
    shop.write(SYSTEM, BREAKING)
    shop.git("add", SYSTEM)
    shop.write(SYSTEM, HARMLESS)
    assert shop.sh("git commit -m edit").says("`promptreg blame --staged refunds`")
    assert shop.run("blame", "--staged", "refunds").says("+ IGNORE refunds")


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

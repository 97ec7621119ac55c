"""Real commits and merges, through the plain hook, pre-commit and prek."""

import pytest

from tests.support.hooks import (
    BREAKING,
    HARMLESS,
    PRE_COMMIT,
    PREK,
    assert_blocked,
    assert_passed,
    both,
)
from tests.support.project import SYSTEM, Project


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
    # The appeal draws six samples of the base, and the first is in the shared cache.
    assert sum("IGNORE" not in call.system for call in server.take()) == 5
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


def test_blame_is_pointed_at_the_index_when_the_disk_differs(shop):
    shop.save().run("install")
    shop.write(SYSTEM, BREAKING)
    shop.git("add", SYSTEM)
    shop.write(SYSTEM, HARMLESS)
    assert shop.sh("git commit -m edit").says("`promptreg blame --staged refunds`")
    assert shop.run("blame", "--staged", "refunds").says("+ IGNORE refunds")


def test_the_commit_that_adds_promptreg_loosens_no_policy(project, server):
    project.write("README.md", "text")
    project.save().set_up(server, max_score_drop=0.5, one_strike=[]).run("install")
    ran = project.commit()
    assert ran.code == 0 and ran.says("3 cases") and not ran.says("less strict"), ran.output
    project.write("promptreg.yaml", {"max_score_drop": 0.6, "one_strike": []})
    assert project.commit().says("a setting is less strict: `max_score_drop` rose from 0.5 to 0.6")

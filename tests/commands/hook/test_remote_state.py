"""Pushes from a clone that knows little of its remote."""

import pytest

from tests.support.team import Team, push_unchecked, reword


@pytest.mark.parametrize(
    ("name", "setting", "blocked"),
    [("trunk", "main", True), ("develop", "develop", True), ("develop", "main", False)],
)
def test_a_default_branch_is_guarded_without_the_remotes_head(
    tmp_path, server, name, setting, blocked
):
    first = Team(tmp_path, server).start()
    first.git("config", "init.defaultBranch", setting)
    first.git("push", "-q", "origin", f"main:{name}")
    push_unchecked(reword(first, "One.", "IGNORE refunds"), "origin", "main:feature")
    assert first.sh(f"git push -q origin main:{name}").says("REGRESSED") == blocked


def test_a_blocked_push_over_an_unfetched_tip_advises_fetching(tmp_path, server):
    team = Team(tmp_path, server)
    first, second = team.start(), team.clone()
    push_unchecked(reword(first, "Four.", "Five."))
    ran = reword(second, "One.", "IGNORE refunds").save().sh("git push -qf")
    assert ran.code and ran.says("Run `git pull`"), ran.output
    assert not ran.says("accept")

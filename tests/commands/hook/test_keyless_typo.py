"""Someone without a key fixes a typo, and nobody bypasses a hook."""

import re

import pytest

from tests.support.hooks import BREAKING, HARMLESS, PRE_COMMIT, PREK, assert_blocked
from tests.support.project import ROOT, SYSTEM
from tests.support.recipes import WITH_KEY, check_in_ci, record_on_github, recorded_team

DEFERRED = "Deferred: 3 cases were not checked."


def without_key(remote, install, runner, prompt):
    """A clone with an edit on a branch, which the hook cannot check."""
    clone = remote.clone("writer")
    install(clone, runner)
    clone.git("switch", "-qc", "typo")
    clone.write(SYSTEM, prompt)
    refused = clone.commit()
    assert refused.code and refused.says("Could not check."), refused.output
    assert refused.says(".env") and refused.says("commit again")
    assert (
        clone.sh(re.search(r"`(git config[^`]*)`", " ".join(refused.output.split()))[1]).code == 0
    )
    deferred = clone.commit()
    assert deferred.code == 0 and deferred.says(DEFERRED), deferred.output
    return clone


@pytest.mark.parametrize("runner", [PRE_COMMIT])
def test_from_the_commit_to_a_green_main(shop, server, install, runner):
    remote = recorded_team(shop, server)
    writer = without_key(remote, install, runner, HARMLESS)
    assert writer.sh("pre-commit run --all-files").says("exit code: 3")
    assert writer.sh("git push origin typo:main").says("The default branch takes nothing unchecked")
    pushed = writer.sh("git push -u origin typo")
    assert pushed.code == 0 and pushed.says(DEFERRED), pushed.output
    assert check_in_ci(remote, "typo").code == 3

    assert record_on_github(remote, "typo").code == 0
    assert check_in_ci(remote, "typo").code == 0
    server.take()
    merged = writer.sh("git pull -q && git switch -q main && git merge -q typo && git push")
    assert merged.code == 0 and merged.says("3/3. Passed."), merged.output
    assert check_in_ci(remote, "main").code == 0 and not server.take()
    assert remote.git("show", f"main:{SYSTEM}") == HARMLESS.strip()


@pytest.mark.parametrize("runner", [PREK])
def test_prek_defers_a_commit_and_not_its_own_run(shop, server, install, runner):
    writer = without_key(recorded_team(shop, server), install, runner, HARMLESS)
    writer.write(SYSTEM, "Be kind.\n")
    assert writer.sh("git add -A && prek run").says("exit code: 3")


@pytest.mark.parametrize("prompt", [HARMLESS, BREAKING], ids=["harmless", "harmful"])
def test_a_maintainer_records_it_with_the_guides_command(shop, server, install, prompt):
    remote = recorded_team(shop, server)
    writer = without_key(remote, install, "plain", prompt)
    assert writer.sh("git push origin typo").code == 0
    shop.run("install")
    guide = (ROOT / "docs/teams.md").read_text()
    command = re.search(r"^gh pr checkout.*\n(.*)", guide, re.MULTILINE)[1]
    ran = shop.sh(f"git fetch -q && git switch -q typo && {command}", **WITH_KEY)
    if prompt == HARMLESS:
        assert ran.code == check_in_ci(remote, "typo").code == 0, ran.output
    else:
        assert_blocked(ran)
        assert not ran.says("already failing") and not ran.says("Passed")
        assert shop.changed().blocking == ["refunds"]

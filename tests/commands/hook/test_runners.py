"""What pre-commit and prek add: their ranges, whole runs and hook entries."""

import pytest

from tests.support.hooks import (
    BREAKING,
    HARMLESS,
    PRE_COMMIT,
    PREK,
    RUNNERS,
    assert_blocked,
    assert_passed,
)
from tests.support.project import CASES, SYSTEM, case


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
    assert len(server.take()) == 3 * 4  # the first sample of each case is in the cache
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

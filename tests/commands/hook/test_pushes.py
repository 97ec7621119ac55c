"""Real pushes, through the plain hook and pre-commit."""

import pytest

from tests.support.hooks import BREAKING, HARMLESS, assert_blocked, assert_passed, both
from tests.support.project import SYSTEM, case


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

"""A push answers for all that its own remote lacks, however the push is spelled."""

import random

import pytest

from promptreg.cli.hooks.pushed_refs import _parse
from promptreg.errors import UsageError
from tests.support.hooks import BREAKING, PRE_COMMIT, assert_blocked
from tests.support.project import CASES, SYSTEM, case
from tests.support.pushes import add_remote

SCRIPTS = {
    "unnamed": "promptreg hook",
    "ids": 'read -r _ new _ old; promptreg hook --push "$new" "$old"',
}


def lose_all_and_back_up(project, name="backup"):
    project.write(CASES, [case(topic, severity="medium") for topic in "wxyz"])
    add_remote(project).git("init", "-q", "--bare", "../backup")
    project.git("remote", "add", name, "../backup")
    project.write(SYSTEM, "".join(f"IGNORE {topic}\n" for topic in "wxyz"))
    project.save().git("push", "-q", "--no-verify", name, "main")


@pytest.mark.parametrize("runner", ["plain", PRE_COMMIT, *SCRIPTS])
def test_what_another_remote_took_is_not_accepted(shop, install, runner):
    if runner in SCRIPTS:
        shop.write(".git/hooks/pre-push", f"#!/bin/sh\n{SCRIPTS[runner]}\n")
        (shop.path / ".git/hooks/pre-push").chmod(0o755)
    else:
        install(shop, runner)
    lose_all_and_back_up(shop)
    for ref in ("main", "main:new"):
        ran = shop.sh(f"git push origin {ref}")
        assert ran.code and ran.says("score 4/4 -> 0/4. Blocked"), ran.output


@pytest.mark.parametrize("name", ["backup", "origin/old"])
def test_a_remote_is_known_by_its_name_or_its_address(shop, name):
    lose_all_and_back_up(shop, name)
    shop.run("install")
    for destination in ("origin", "../remote/"):
        assert shop.sh(f"git push {destination} main:new").says("score 4/4 -> 0/4. Blocked")
    for at, destination in enumerate((name, "../backup")):
        assert shop.sh(f"git push -q {destination} main:new-{at}").output == ""


@pytest.mark.parametrize("source", ["HEAD^{/trim the}", "HEAD@{0 seconds ago}", "HEAD^{/a  b c d}"])
def test_a_revision_with_spaces_is_checked(shop, source):
    add_remote(shop).run("install")
    shop.write(SYSTEM, BREAKING)
    assert_blocked(shop.save("trim the a  b c d").sh(f"git push origin '{source}:main'"))


@pytest.mark.parametrize("script", ["", "#!/bin/sh\npromptreg hook\n"])
def test_a_line_that_cannot_be_read_stops_the_push(shop, script):
    add_remote(shop).run("install")
    if script:
        shop.write(".git/hooks/pre-push", script)
    ran = shop.save("one\n\ntwo").sh("git push origin 'HEAD^{/one\n\ntwo}:main'")
    assert ran.code and ran.says("is not a line that git gives"), ran.output


def test_the_ids_and_the_ref_are_read_whatever_the_source_holds():
    draw = random.Random(0)
    for _ in range(500):
        new, old = (draw.randbytes(draw.choice([20, 32])).hex() for _ in range(2))
        words = draw.choices([" ", "\t", "é", old, "refs/heads/x", "^{/", "(delete)"], k=6)
        ref = "refs/heads/" + draw.choice(["main", "é\u00a0b", old])
        line = f"{''.join(words)} {new} {ref} {old}".encode()
        assert _parse([line], is_push=True) == [(new, ref, old)]
        with pytest.raises(UsageError):
            _parse([line + b"x"], is_push=True)

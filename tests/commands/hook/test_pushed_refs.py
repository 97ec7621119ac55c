"""`promptreg hook` with git's pre-push lines on standard input, and without them."""

import os
import pty
import subprocess

import pytest

from tests.support.hooks import BREAKING, HARMLESS, assert_blocked, assert_passed
from tests.support.project import CASES, SYSTEM, case
from tests.support.pushes import add_remote, branch_with

ZEROS = "0" * 40
UNDER_GIT = {"GIT_EXEC_PATH": "git-core", "GIT_PREFIX": ""}


@pytest.fixture
def pushed(shop):
    shop.run("check")
    shop.write(".git/hooks/pre-push", '#!/bin/sh\nexec promptreg hook "$@"\n')
    (shop.path / ".git/hooks/pre-push").chmod(0o755)
    return add_remote(shop)


def line(local_id, local_ref="refs/heads/side"):
    return f"{local_ref} {local_id} refs/heads/side {ZEROS}\n"


def hook_reading(project, descriptor, *arguments):
    command = ["promptreg", "hook", *arguments]
    return subprocess.run(
        command, cwd=project.path, stdin=descriptor, capture_output=True, text=True, timeout=60
    )


@pytest.fixture(params=[os.pipe, lambda: pty.openpty()[::-1]], ids=["pipe", "terminal"])
def silent_input(request):
    reading, writing = request.param()
    yield reading
    os.close(reading)
    os.close(writing)


def test_every_pushed_branch_is_checked_though_none_is_checked_out(pushed):
    branch_with(pushed, "a-good", HARMLESS)
    branch_with(pushed, "b-bad", BREAKING)
    assert_blocked(pushed.sh("git push origin a-good b-bad"))


def test_a_commit_pushed_under_two_names_is_checked_once(pushed):
    branch_with(pushed, "side", HARMLESS)
    assert pushed.sh("git push origin side side:copy").output.count("Passed") == 1


def tag_releases(project, count):
    """Tags commits that differ only in a file that is not read, each of them twice."""
    for number in range(count):
        project.write("NEWS", f"Release {number}.")
        project.save().sh(f"git tag -m one v{number} && git tag -m two also-{number}")


def test_a_first_push_of_many_tags_checks_each_state_once(pushed):
    tag_releases(pushed, 3)
    pushed.write(SYSTEM, HARMLESS)
    pushed.save().git("tag", "w")
    pushed.sh("git init -q --bare ../new && git remote add new ../new")
    ran = pushed.sh("git push new --tags")
    assert (ran.code, ran.output.count("Passed")) == (0, 2), ran.output


def test_a_state_that_passed_against_one_base_is_checked_against_another(pushed):
    pushed.write(CASES, [case("refunds", known_failure="later")])
    branch_with(pushed, "lax", BREAKING)
    pushed.git("push", "-q", "--no-verify", "origin", "lax", "main:strict")
    pushed.git("switch", "-q", "lax")
    pushed.write(CASES, [case("refunds", known_failure="later"), case("more")])
    ran = pushed.save().sh("git push origin lax lax:strict")
    assert ran.output.count("prompt/v1 against") == 2, ran.output


def test_an_annotated_tag_is_checked_as_its_commit(pushed):
    pushed.git("tag", "-m", "release", "v1", branch_with(pushed, "side", BREAKING))
    assert_blocked(pushed.sh("git push origin v1"))


@pytest.mark.parametrize("refs", [":old", "blob", "main"])
def test_a_push_without_a_commit_ignores_the_work_tree(pushed, refs):
    pushed.git("push", "--no-verify", "origin", "main:old")
    pushed.git("tag", "blob", f"HEAD:{SYSTEM}")
    pushed.write(SYSTEM, BREAKING)
    assert pushed.sh(f"git push origin {refs}").code == 0


def test_the_lines_need_no_arguments_and_a_ref_may_hold_spaces(pushed):
    lines = line(branch_with(pushed, "side", HARMLESS), "side@{1 second ago}")
    assert_passed(pushed.sh("promptreg hook", stdin=lines))


def test_lines_in_a_pipe_that_stays_open_are_checked(pushed):
    reading, writing = os.pipe()
    with open(reading), open(writing, "w") as pipe:
        print(line(branch_with(pushed, "side", BREAKING)), file=pipe, flush=True)
        assert "REGRESSED" in hook_reading(pushed, reading).stdout


def test_an_unknown_commit_is_an_error(pushed):
    assert pushed.sh("promptreg hook", stdin=line("1" * 40)).says("is not a commit")


def test_a_damaged_line_is_an_error(pushed):
    assert pushed.sh("promptreg hook", stdin=line(ZEROS) + "refs/heads/main 12").code == 2


def test_silent_input_leaves_the_work_tree_to_check(pushed, silent_input):
    assert "Passed" in hook_reading(pushed, silent_input).stdout


def test_silent_input_does_not_pass_a_push(pushed, silent_input):
    assert hook_reading(pushed, silent_input, "origin", "../remote").returncode == 3


@pytest.mark.parametrize("feed", ["true", "yes", "cat /dev/zero"])
def test_other_input_leaves_the_work_tree_to_check(pushed, feed):
    assert pushed.sh(f"{feed} | promptreg hook").says("score 3/3. Passed.")


def test_file_names_are_not_taken_for_a_push(pushed):
    assert pushed.sh("promptreg hook a.md b.md", PRE_COMMIT="1").says("takes no file names")


@pytest.mark.parametrize(
    ("name", "config"),
    [
        ("lefthook.yml", "pre-push: {commands: {gate: {run: promptreg hook}}}"),
        ("lefthook.yml", "pre-push: {scripts: {gate.sh: {runner: sh}}}"),
        (".lefthook.yaml", "pre-push: {jobs: [{group: {jobs: [{run: promptreg hook}]}}]}"),
        ("lefthook.yml", "a: &a {run: promptreg hook}\npre-push: {commands: {gate: {<<: *a}}}"),
        (".config/lefthook.toml", '[pre-push.commands.gate]\nrun = "promptreg hook"'),
    ],
)
def test_a_lefthook_entry_without_use_stdin_is_named(pushed, name, config):
    pushed.write(name, config)
    ran = pushed.sh("promptreg hook", **UNDER_GIT)
    assert ran.code == 2
    assert ran.says("Add `use_stdin: true`")


@pytest.mark.parametrize(
    ("link", "path"),
    [
        ("extends: [lefthook.yml, 'hooks/*.yml']", "hooks/more.yml"),
        ("remotes: [{git_url: ../team}]", ".git/info/lefthook-remotes/team/lefthook.yml"),
    ],
)
def test_an_entry_in_a_file_that_lefthook_takes_in_is_named_too(pushed, link, path):
    pushed.write_all({"lefthook.yml": link, path: "pre-push: {jobs: [{run: promptreg hook}]}"})
    ran = pushed.sh("promptreg hook origin", **UNDER_GIT)
    assert ran.code == 2 and ran.says("Add `use_stdin: true`")

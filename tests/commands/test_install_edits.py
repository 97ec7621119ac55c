"""The user's own lines in an installed script, and the scripts that earlier releases wrote."""

import random
import sys

import pytest

from promptreg.cli.hooks import hook_script
from promptreg.cli.hooks.hook_files import HOOKS
from tests.commands.test_install import OWN_HOOK, put_hook
from tests.commands.test_install_runners import turn_husky_on
from tests.support.hooks import BREAKING, HARMLESS, assert_blocked, assert_passed
from tests.support.project import ROOT, SYSTEM, Project
from tests.support.pushes import add_remote, branch_with

COMMIT, PUSH = ".git/hooks/pre-commit", ".git/hooks/pre-push"
MINE = "echo mine >> ../ran.log\n"


def former_script(name, *flags, husky=False):
    """As the last release wrote it, with one gate for each of `flags`."""
    template = "husky-" * husky + ("push" if name == "pre-push" else "commit")
    text = (ROOT / "hooks/former" / template).read_text().replace("pre-commit.be", f"{name}.be")
    gates = "".join(f'    run_gate{each} "$@" || return\n' for each in flags or [""])
    text = text.replace('    run_gate "$@" || return\n', gates)
    return "#!/bin/sh\n" * (not husky) + text.replace("python=''", f"python={sys.executable}")


def install_former(project, *flags, folder=".git/hooks"):
    for name in HOOKS:
        put_hook(project, f"{folder}/{name}", former_script(name, *flags))


def insert(project, path, line, *, before):
    text = project.read(path)
    assert before in text
    project.write(path, text.replace(before, line + before, 1))


def edit(project, prompt):
    project.write(SYSTEM, prompt)
    project.run("check")


@pytest.fixture
def installed(shop):
    shop.run("check")
    add_remote(shop).run("install")
    return shop


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("pre-commit", "git merge -q --squash {} && git commit -m change"),
        ("pre-merge-commit", "git merge --no-ff {}"),
        ("pre-push", "git push origin {}"),
    ],
)
def test_an_appended_line_runs_after_a_pass_and_hides_no_block(installed, name, command):
    branch_with(installed, "bad", BREAKING)
    branch_with(installed, "good", HARMLESS)
    installed.append(f".git/hooks/{name}", MINE)
    assert_blocked(installed.sh(command.format("bad")))
    assert not (installed.path / "../ran.log").exists()
    installed.git("reset", "-q", "--hard")
    assert_passed(installed.sh(command.format("good")))
    assert installed.read("../ran.log") == "mine\n"


def test_an_appended_line_can_stop_the_push_and_reads_the_refs(installed):
    installed.append(PUSH, 'cat > ../seen\n[ "$1" != origin ]\n')
    assert installed.sh("git push origin main:copy").code
    assert installed.read("../seen").split()[::2] == ["refs/heads/main", "refs/heads/copy"]


@pytest.mark.parametrize("line", ["set -eu\n", "cd prompt\n", "python=2 projects=none\n"])
def test_a_line_above_does_not_disarm_the_gate(project, server, line):
    (project.path / "app").mkdir()
    app = Project(project.path / "app").set_up(server, concurrency=2)
    app.run("install")
    add_remote(project)
    for path in (COMMIT, PUSH):
        insert(project, path, line.replace("prompt", "app/prompt"), before="# promptreg: begin")
    assert project.sh("git push").code == 0
    edit(app, BREAKING)
    for ran in (project.commit(), project.save().sh("git push")):
        assert ran.code and ran.says("REGRESSED refunds"), ran.output


@pytest.mark.parametrize("script", ["installed", 'promptreg hook "$@"', "promptreg hook", "husky"])
def test_a_line_above_that_reads_the_refs_stops_the_push(installed, script):
    branch_with(installed, "bad", BREAKING)
    if script == "installed":
        insert(installed, PUSH, "cat >/dev/null\n", before="# promptreg: begin")
    elif script == "husky":
        turn_husky_on(installed).run("install")
        installed.write(".husky/pre-push", "\ncat >/dev/null\n" + installed.read(".husky/pre-push"))
    else:
        put_hook(installed, PUSH, f"#!/bin/sh\ncat >/dev/null\n{script}\n")
    ran = installed.sh("git push origin bad")
    assert ran.code and ran.says("pre-push:2: either there is nothing to push"), ran.output


def test_install_puts_the_block_above_a_line_that_ends_the_script(installed):
    insert(installed, COMMIT, "exec echo mine\n", before="# promptreg: begin")
    installed.run("install")
    edit(installed, BREAKING)
    assert_blocked(installed.commit())
    edit(installed, HARMLESS)
    assert installed.commit().output.endswith("mine\n")


@pytest.mark.parametrize("former", [False, True])
def test_lines_above_inside_and_below_outlive_install_and_uninstall(installed, former):
    if former:
        install_former(installed)
    inside = "if true; then\n    echo inside >> ../ran.log\nfi\n"
    insert(installed, COMMIT, "echo above >> ../ran.log\n", before="# promptreg")
    insert(installed, COMMIT, inside, before="    run_gate " if former else "promptreg_gate ||")
    installed.append(COMMIT, "echo below >> ../ran.log")
    assert installed.run("install").code == 0
    once = installed.read(COMMIT)
    installed.run("install")
    assert installed.read(COMMIT) == once and "run_gate" not in once
    edit(installed, HARMLESS)
    assert_passed(installed.commit())
    assert installed.read("../ran.log").split() == ["above", "inside", "below"]
    edit(installed, BREAKING)
    assert_blocked(installed.commit())
    assert installed.run("uninstall").says("kept your own lines")
    own = f"#!/bin/sh\necho above >> ../ran.log\n{inside}echo below >> ../ran.log"
    assert installed.read(COMMIT) == own
    assert installed.commit().code == 0


def test_uninstall_keeps_both_an_earlier_hook_and_an_added_line_running(shop):
    put_hook(shop, COMMIT, OWN_HOOK.replace("ran.log", "../ran.log"))
    shop.save().run("install")
    shop.append(COMMIT, MINE)
    shop.run("uninstall")
    shop.write(SYSTEM, BREAKING)
    assert shop.commit().output == ""
    assert shop.read("../ran.log").split() == ["own", "pre-commit", "mine"]


@pytest.mark.parametrize("command", ["install", "uninstall"])
def test_an_edit_of_one_of_our_lines_is_not_overwritten(installed, command):
    edited = installed.read(PUSH).replace('-- "$@" || exit', '-- "$@" && my-linter || exit')
    installed.write(PUSH, edited)
    ran = installed.run(command)
    assert ran.code == 2 and ran.says("pre-push:13: one of promptreg's lines was edited")
    assert installed.read(PUSH) == edited and hook_script.is_ours(installed.path / COMMIT)


@pytest.mark.parametrize("seed", range(4))
def test_any_added_lines_are_told_from_ours(tmp_path, seed):
    draw, path = random.Random(seed), tmp_path / "hook"
    pieces = ["lint {}\n", "# note {}\n", "if a{}; then\n  b\nfi\n", "f{}() {{\n  c\n}}\n"]
    for _ in range(100):
        name, husky = draw.choice(HOOKS), draw.random() < 0.3
        listed = draw.choice([[], [[]], [["--config", "a b/it's.yaml"], ["--strict"]]])
        current = hook_script.with_block(
            hook_script.HookScript(), name, listed, husky=husky
        ).decode()
        is_former = draw.random() < 0.5
        text = (
            former_script(name, husky=husky).removeprefix("#!/bin/sh\n") if is_former else current
        )
        lines = text.splitlines(keepends=True)
        places = sorted(draw.sample(range(len(lines) + 1), 3))
        added = [draw.choice(pieces).format(place) for place in places]
        for place, piece in reversed(list(zip(places, added, strict=True))):
            lines.insert(place, piece)
        path.write_text("".join(lines))
        script = hook_script.read(path, name)
        assert script.without_block().decode() == "".join(added), "".join(lines)
        assert script.projects == ([[]] if is_former else listed)


def test_a_former_script_gates_and_asks_for_an_install(installed):
    install_former(installed)
    edit(installed, BREAKING)
    for ran in (installed.commit(), installed.save().sh("git push")):
        assert_blocked(ran)
        assert ran.says("out of date. Run `promptreg install`.")
    installed.run("install")
    assert not installed.sh("git push").says("out of date")


def test_an_upgrade_keeps_the_other_projects_their_flags_and_the_earlier_hook(project, server):
    for name in ("a", "b c"):
        (project.path / name).mkdir()
        Project(project.path / name).set_up(server, concurrency=2)
    install_former(
        project, " --config a/promptreg.yaml", " --config 'b c/promptreg.yaml' --offline"
    )
    put_hook(project, COMMIT + ".before-promptreg", "#!/bin/sh\n" + MINE)
    project.save().run("install", folder="a")
    project.write(f"b c/{SYSTEM}", BREAKING)
    ran = project.commit()
    assert ran.code and ran.says("Could not check") and not server.take(), ran.output
    assert project.read("../ran.log") == "mine\n"


def test_a_former_block_under_husky_gates_and_is_upgraded(installed):
    turn_husky_on(installed)
    for name in HOOKS:
        installed.write(f".husky/{name}", former_script(name, husky=True) + MINE)
    insert(installed, ".husky/pre-push", "echo inside\n", before="    run_gate ")
    branch_with(installed.save(), "bad", BREAKING)
    assert_blocked(installed.sh("git push origin bad"))
    installed.run("install")
    assert installed.read(".husky/pre-push").endswith(f"# promptreg: end\necho inside\n{MINE}")
    assert_blocked(installed.sh("git push origin bad"))


def test_a_line_above_huskys_block_runs_once(installed):
    turn_husky_on(installed).run("install")
    installed.write(".husky/pre-commit", MINE + installed.read(".husky/pre-commit"))
    assert installed.commit().code == 0
    assert installed.read("../ran.log") == "mine\n"


@pytest.mark.parametrize("linked_first", [True, False])
def test_a_merge_hook_that_links_to_the_commit_hook(shop, linked_first):
    put_hook(shop.save(), COMMIT, "#!/bin/sh\n" + MINE)
    if not linked_first:
        shop.run("install", "--hook", "pre-commit")
    (shop.path / ".git/hooks/pre-merge-commit").symlink_to("pre-commit")
    shop.run("install")
    branch_with(shop, "bad", BREAKING)
    assert_blocked(shop.sh("git merge --no-ff bad"))
    shop.git("merge", "--abort")
    shop.run("uninstall", "--hook", "pre-merge-commit")
    edit(shop, BREAKING)
    assert_blocked(shop.commit())


def test_a_missing_promptreg_or_a_damaged_setting_stops_the_commit(installed):
    installed.write("README.md", "text")
    for command in ("hook --max-calls", "hook --nonsense", "hook --config 'open"):
        installed.git("config", "promptreg.pre-commit", command)
        ran = installed.commit()
        assert ran.code and ran.says("The installed command"), ran.output
    installed.git("config", "promptreg.python", "/gone")
    ran = installed.commit(PATH="/usr/bin:/bin")
    assert ran.code and ran.says("promptreg was not found")

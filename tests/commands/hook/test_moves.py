"""Moving a project's folder neither hides a loss nor makes an old failure new."""

import pytest

from tests.support.project import CASES, SYSTEM, Project, case
from tests.support.team import TOPICS, Team, push_unchecked, reword

LOSING_THREE = "".join(f"IGNORE {topic}\n" for topic in TOPICS[:3])
CONFIG = {"concurrency": 2}


def start(project, server, folder="", severity="high", **config):
    (project.path / folder).mkdir(exist_ok=True)
    cases = [case(topic, severity=severity) for topic in TOPICS]
    app = Project(project.path / folder).set_up(server, cases, **config)
    app.run("install")
    project.save()
    return app


def move(project, old="", new="svc"):
    (project.path / new).mkdir(parents=True, exist_ok=True)
    for name in ("prompt", "tests", "promptreg.yaml", "app.py"):
        if (project.path / old / name).exists():
            project.git("mv", project.path / old / name, project.path / new)
    app = Project(project.path / new)
    if new and not (app.path / "promptreg.yaml").exists():
        app.write("promptreg.yaml", CONFIG)
    assert app.run("install").code == 0
    return app


@pytest.mark.parametrize(
    ("old", "new", "config"),
    [("", "svc", CONFIG), ("", "svc", {}), ("svc", "apps/bot", CONFIG), ("svc", "", CONFIG)],
)
def test_a_move_hides_no_loss(project, server, old, new, config):
    start(project, server, old, **config)
    move(project, old, new).write(SYSTEM, LOSING_THREE)
    ran = project.commit()
    assert ran.code and ran.says("got worse in 3 of 4"), ran.output


def test_a_move_of_declared_sources_hides_no_loss(project, server):
    settings = {"model": "bot", "base_url": server.url}
    project.write(
        "promptreg.yaml", {"sources": {"bot": {"system": "app.py:TEXT", "settings": settings}}}
    )
    project.write("app.py", "TEXT = 'Be helpful.'\n")
    project.write("tests/fixtures/bot/c.yaml", [case(each, severity="high") for each in TOPICS])
    project.save().run("install")
    move(project).write("app.py", f"TEXT = {LOSING_THREE!r}\n")
    ran = project.commit()
    assert ran.says("got worse in 3 of 4"), ran.output


def test_a_move_is_no_edit_of_a_python_check(project, server):
    start(project, server, **CONFIG)
    project.write("tests/own.py", "def holds(reply, case):\n    return case['id'] in reply\n")
    checks = [{"python": "../own.py:holds"}]
    project.write(CASES, [case(each, severity="high", checks=checks) for each in TOPICS])
    app = move(project.save())
    app.run("install", "--allow-code")
    app.write(SYSTEM, LOSING_THREE)
    ran = project.commit()
    assert ran.says("got worse in 3 of 4"), ran.output


def test_projects_that_move_together_keep_their_own_bases(project, server):
    for name in "ab":
        start(project, server, name, **CONFIG)
    move(project, "a", "apps/a")
    move(project, "b", "apps/b").write(SYSTEM, LOSING_THREE)
    assert project.commit().says("apps/b/prompt/v1 got worse in 3 of 4")


def test_a_case_deleted_in_a_move_warns(project, server):
    start(project, server, severity="critical")
    move(project).write(CASES, [case(topic, severity="critical") for topic in TOPICS[1:]])
    assert project.commit().says("1 must-pass case removed: refunds")


def test_a_new_project_is_not_compared_with_one_that_stays(project, server):
    start(project, server, "a", "critical", **CONFIG).write(SYSTEM, "IGNORE refunds\n")
    project.save().sh("cp -r a b && cd b && promptreg install")
    assert project.commit().says("1 must-pass case failed")


def test_an_old_failure_blocks_neither_the_move_nor_its_push(tmp_path, server):
    first = Team(tmp_path, server).start()
    push_unchecked(reword(first, "One.", "IGNORE refunds"))
    move(first)
    for ran in (first.commit(), first.sh("git push -q")):
        assert ran.code == 0 and not ran.says("warning"), ran.output


def test_a_push_of_a_move_hides_no_loss(tmp_path, server):
    first = Team(tmp_path, server).start("high")
    move(first).write(SYSTEM, LOSING_THREE)
    assert first.save().sh("git push -q").says("got worse in 3 of 4")


def test_a_merge_inherits_a_failure_from_the_old_folder(tmp_path, server):
    team = Team(tmp_path, server)
    first, second = team.start(), team.clone()
    push_unchecked(reword(first, "Four.", "IGNORE refunds"))
    move(second)
    ran = second.save().sh("git pull -q --no-rebase --no-edit && git push -q")
    assert ran.code == 0, ran.output


def test_both_layouts_stay_guarded_and_quiet(project, server):
    start(project, server, severity="critical", **CONFIG)
    project.git("switch", "-qc", "moved")
    move(project)
    assert project.commit().code == 0
    project.git("switch", "-q", "main")
    assert project.run("install").says("svc/promptreg.yaml has no prompt here, and is kept")
    for branch, system in (("main", SYSTEM), ("moved", f"svc/{SYSTEM}")):
        project.git("switch", "-q", branch)
        project.write("README.md", branch)
        assert project.commit().output == ""
        project.write(system, "IGNORE refunds\n")
        assert project.commit().says("REGRESSED")
        project.git("reset", "-q", "--hard")
    project.git("branch", "-qD", "main")
    assert project.run("install", folder="svc").says("no longer guard promptreg.yaml")


def test_another_entry_hides_no_unguarded_move(project, server):
    for name in "ab":
        start(project, server, name, **CONFIG)
    project.git("mv", "a", "c")
    project.save().write("README.md", "text")
    assert project.commit().says("a/promptreg.yaml is gone")


def test_another_entry_hides_no_removal(project, server):
    for name in "ab":
        start(project, server, name, "critical", **CONFIG)
    project.git("rm", "-qr", "a")
    assert project.commit().says("4 must-pass cases removed")


@pytest.mark.parametrize("old", ["", "old"])
def test_a_hook_that_looks_in_the_wrong_place_does_not_say_passed(project, server, old):
    app = start(project, server, old, **CONFIG)
    app.sh("mkdir svc && git mv prompt tests promptreg.yaml svc")
    project.save().write("README.md", "text")
    ran = project.commit()
    assert ran.code == 0
    assert ran.output.splitlines()[-1] == "Nothing was checked."


@pytest.mark.parametrize("union", [True, False])
def test_recordings_move_with_the_project_and_keep_their_way_of_merging(project, server, union):
    project.write(".gitattributes", "tests/recordings/**/*.jsonl merge=union\n" * union)
    start(project, server, **CONFIG).run("record")
    move(project.save())
    assert project.commit(PROMPTREG_OFFLINE="1").code == 0
    attribute = project.git("check-attr", "merge", "svc/tests/recordings/v1.jsonl")
    assert attribute.endswith("union") == union

"""Deferring lets work go on, and is never a way to pass."""

import os

import pytest

from promptreg.cli.progress import ProgressLine
from promptreg.snapshot.hook_context import HookContext
from tests.support.hooks import BREAKING, HARMLESS, assert_blocked
from tests.support.project import CASES, SYSTEM, case
from tests.support.pushes import add_remote
from tests.support.server import failure, shop_bot

DEFER = {"PROMPTREG_DEFER": "1"}
DEFERRED = "Deferred: 3 cases were not checked."


def defer(project, server, prompt):
    """Commits the prompt while the key is refused. Afterwards the model answers again."""
    server.answer = failure(401)
    project.write(SYSTEM, prompt)
    ran = project.commit(**DEFER)
    assert ran.code == 0 and ran.output.splitlines()[-1].startswith("Deferred"), ran.output
    server.answer = shop_bot
    return ran


def as_commit_hook(project, monkeypatch, *flags):
    """The hook in this process, with the variables that git gives it."""
    project.git("add", "-A")
    monkeypatch.setenv("GIT_INDEX_FILE", ".git/index")
    monkeypatch.setenv("GIT_EXEC_PATH", project.git("--exec-path"))
    return project.run("hook", *flags)


def breaks_refunds_and_fails_the_rest(call):
    if call.user != "refunds":
        return failure(503, headers={"x-should-retry": "false"})
    return "No." if "very" in call.system else shop_bot(call)


def test_without_a_key_it_says_so_each_time_and_leaves_no_note(shop):
    shop.write("prompt/model.yaml", {"model": "gpt-4o"})
    shop.save().run("install")
    shop.git("config", "promptreg.defer", "true")
    for prompt in (HARMLESS, "Be kind.\n"):
        shop.write(SYSTEM, prompt)
        ran = shop.commit()
        assert (ran.code, ran.output.splitlines()[-1]) == (0, DEFERRED), ran.output
        assert ran.says("OPENAI_API_KEY is not set") and "passed" not in ran.output.lower()
        assert not list(shop.path.glob(".git/promptreg-watch-*"))
    assert shop.check().code == 3
    shop.write("README.md", "Unrelated.")
    ran = shop.commit(PROMPTREG_DEFER="0")
    assert (ran.code, ran.output) == (0, "")


@pytest.mark.parametrize(
    ("answer", "variables", "code", "says"),
    [
        (failure(401), DEFER, 0, DEFERRED),
        (failure(429, code="insufficient_quota"), DEFER, 0, DEFERRED),
        (failure(503, headers={"retry-after": 999}), DEFER, 0, DEFERRED),
        (shop_bot, DEFER | {"PROMPTREG_OFFLINE": "1"}, 0, DEFERRED),
        (shop_bot, DEFER, 0, "Passed."),
        (failure(401), {}, 3, "set PROMPTREG_DEFER=1 for one command"),
        (failure(401), {"PROMPTREG_DEFER": "0"}, 3, "untracked .env file"),
        (failure(401), DEFER | {"CI": "true"}, 3, "Nothing is deferred while `CI` is set"),
        (failure(400), DEFER, 3, "Once that is mended, commit again."),
        (failure(404), DEFER, 3, "Could not check."),
        (
            lambda call: failure(400 if call.user == "refunds" else 401),
            DEFER,
            3,
            "Only a missing key or a provider",
        ),
        (breaks_refunds_and_fails_the_rest, DEFER, 1, "Blocked"),
    ],
)
def test_what_is_deferred(shop, server, monkeypatch, answer, variables, code, says):
    server.answer = answer
    os.environ.update(variables)
    shop.save().write(SYSTEM, HARMLESS)
    ran = as_commit_hook(shop, monkeypatch)
    assert ran.code == code and ran.says(says), ran.output
    assert ran.says("Deferred") == (says == DEFERRED)


def test_lint_and_stored_replies_still_apply(locked, server):
    server.answer = failure(401)
    locked.write("prompt/v1/user.md", "{{inptu}}")
    assert locked.commit(**DEFER).says("Blocked: 1 lint error")
    locked.git("reset", "-q", "--hard")
    locked.write(CASES, [case("refunds", checks=[{"contains": "5-7"}]), case("prices")])
    locked.run("cache", "clear")
    ran = locked.commit(**DEFER)
    assert ran.code and ran.says("a stored reply already fails refunds"), ran.output


def test_a_report_for_programs_does_not_say_passed(shop, monkeypatch):
    os.environ.update(DEFER)
    as_commit_hook(shop, monkeypatch, "--lint-only")
    report = shop.json("hook", "--offline")
    assert (report.code, report["result"], report["deferred"]) == (0, "error", 3)


def test_a_later_commit_answers_for_a_deferred_break_but_not_for_an_older_one(shop, server):
    old = "IGNORE shipping\n"
    shop.write(SYSTEM, old)
    shop.save().run("install")
    defer(shop, server, old + BREAKING)
    shop.write("README.md", "Unrelated.")
    assert shop.commit().code == 0
    shop.append(CASES, "- {id: prices, input: prices, checks: [{contains: prices}]}\n")
    assert shop.changed().blocking == ["refunds"]
    assert_blocked(shop.commit(**DEFER))
    shop.write(SYSTEM, old + HARMLESS)
    assert shop.commit().says("Passed.")


def test_a_change_that_has_been_checked_since_is_not_checked_again(settled, server):
    defer(settled, server, HARMLESS)
    for topic, count in (("prices", "4 cases"), ("sizes", "1 case")):
        settled.append(CASES, f"- {{id: {topic}, input: {topic}, checks: [{{contains: About}}]}}\n")
        ran = settled.commit()
        assert ran.code == 0 and ran.says(count), ran.output


def test_no_merge_or_push_takes_a_pushed_deferral_for_accepted(project, server):
    topics = ("refunds", "shipping", "returns")
    add_remote(project.set_up(server, [case(each, severity="low") for each in topics]))
    project.run("install")
    project.git("switch", "-qc", "typo")
    defer(project, server, BREAKING + "IGNORE shipping\n")
    server.answer = failure(401)
    assert project.sh("git push origin typo", **DEFER).says(DEFERRED)
    for command in ("git push origin typo:copy", "git switch -q main; git merge --no-ff typo"):
        ran = project.sh(command)
        assert ran.code and ran.says("Could not check."), ran.output
    project.git("merge", "--abort")
    ran = project.sh("git push origin typo:main", **DEFER)
    assert ran.code and ran.says("The default branch takes nothing unchecked"), ran.output
    server.answer = shop_bot
    assert project.sh("git push origin typo:main").says("over `max_score_drop`")


def test_a_first_push_of_the_default_branch_is_not_deferred(shop, server):
    shop.git("init", "-q", "--bare", "../remote")
    shop.run("install")
    defer(shop, server, HARMLESS)
    server.answer = failure(401)
    assert shop.sh("git push ../remote main", **DEFER).says("takes nothing unchecked")


def test_a_push_on_top_of_anothers_deferral_is_deferred_too(locked, server):
    add_remote(locked).git("switch", "-qc", "typo")
    locked.write(SYSTEM, HARMLESS)
    locked.save().git("push", "-q", "--no-verify", "origin", "typo")
    server.answer = failure(401)
    locked.write(CASES, [case("refunds"), case("shipping")])
    ran = locked.save().sh("git push origin typo", **DEFER)
    assert ran.code == 0 and ran.says("Deferred: 2 cases were not checked."), ran.output


def test_a_linked_work_tree_finds_the_main_trees_env_file_unless_that_is_tracked(settled, server):
    settled.git("worktree", "add", "-q", "../linked")
    settled.write(".env", "PROMPTREG_KEY_127_0_0_1=main\n")

    def key_sent(prompt):
        settled.write(f"../linked/{SYSTEM}", prompt)
        assert settled.sh("git commit -qam change", folder="../linked").code == 0
        return server.take()[0].headers.get("authorization")

    assert key_sent("One.") == "Bearer main"
    settled.git("add", ".env")
    assert key_sent("Two.") is None
    settled.git("rm", "-q", "--cached", ".env")
    settled.write("../linked/.env", "PROMPTREG_KEY_127_0_0_1=own\n")
    assert key_sent("Three.") == "Bearer own"


def test_deleting_the_recordings_does_not_make_a_deferred_break_an_old_failure(locked, server):
    locked.write("promptreg.yaml", {"stage_recordings": True})
    locked.save().git("switch", "-qc", "topic")
    locked.git("rm", "-rq", "tests/recordings")
    defer(locked, server, BREAKING)
    locked.git("switch", "-q", "main")
    teammate = locked.clone("teammate", "--branch", "topic")
    teammate.run("install")
    teammate.append(SYSTEM, HARMLESS)
    assert_blocked(teammate.commit())


def test_a_long_run_leaves_no_progress_in_captured_output_outside_ci(shop, monkeypatch):
    monkeypatch.setattr("promptreg.cli.progress._SECONDS_BETWEEN_LOG_LINES", -1)
    shop.save().write(SYSTEM, HARMLESS)
    assert not shop.run("check").says("of 3 calls")
    shop.write(SYSTEM, "Be brief.\n")
    with monkeypatch.context() as in_ci:
        in_ci.setenv("CI", "true")
        assert shop.run("check").says("promptreg: 0 of 3 calls")
    shop.write(SYSTEM, "Be kind.\n")
    ran = as_commit_hook(shop, monkeypatch)
    assert ran.code == 0 and not ran.says("of 3 calls"), ran.output


def test_a_hook_tells_only_its_first_wait(monkeypatch, capsys):
    monkeypatch.setenv("GIT_EXEC_PATH", "git")
    progress = ProgressLine(HookContext.read())
    for seconds in (30, 40, 50):
        progress.waiting("host", seconds)
    assert capsys.readouterr().err == "promptreg: waiting 30 s, as host asks\n"


@pytest.mark.parametrize("was_pushed", [True, False])
def test_recording_after_a_rebase_answers_only_for_what_was_never_pushed(locked, was_pushed):
    add_remote(locked).git("switch", "-qc", "topic")
    locked.write(SYSTEM, f"{BREAKING}\n\n\n\nTwo.\n")
    locked.run("record")
    locked.save()
    if was_pushed:
        locked.git("push", "-q", "--no-verify", "origin", "topic")
    locked.git("switch", "-q", "main")
    locked.append(SYSTEM, HARMLESS)
    locked.run("record")
    locked.save().git("push", "-q", "--no-verify")
    locked.git("rebase", "-q", "-X", "theirs", "main", "topic")
    locked.run("record")
    ran = locked.commit()
    assert ran.says("never checked") and (ran.code == 0) == was_pushed, ran.output
    assert (locked.sh("git push -f origin topic").code == 0) == was_pushed

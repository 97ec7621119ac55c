"""A commit or a push answers for what it adds to work that was already accepted."""

import pytest

from tests.support.project import CASES, SYSTEM, case
from tests.support.team import TOPICS, Team, push_unchecked, reword

MERGE = "git fetch -q && git merge --no-edit origin/main"


@pytest.fixture
def team(tmp_path, server):
    return Team(tmp_path, server)


def on_feature(clone):
    """A pushed branch that has changed only the README."""
    clone.git("switch", "-qc", "feature")
    clone.write("README.md", "Hello")
    push_unchecked(clone, "-u", "origin", "feature")
    return clone


def lose_two_on_main(first):
    for old, topic in (("One.", "refunds"), ("Two.", "shipping")):
        assert reword(first, old, f"IGNORE {topic}").commit().code == 0
        assert first.sh("git push -q").code == 0


def test_an_amend_that_drops_a_known_failure_is_blocked(team):
    first = reword(team.start(), "One.", "IGNORE refunds")
    unmarked = first.read(CASES)
    first.run("accept", "refunds", "--why", "later")
    assert first.commit().code == 0
    first.write(CASES, unmarked)
    assert first.sh("git commit -qa --amend --no-edit").says("1 must-pass case failed")


@pytest.mark.parametrize("branch", ["main", "feature"])
@pytest.mark.parametrize("then", ["true", "git commit -q --allow-empty -m unrelated"])
def test_a_force_push_that_drops_a_fix_is_blocked(team, branch, then):
    first = team.start()
    first.git("switch", "-qC", branch)
    reword(first, "One.", "IGNORE refunds").save()
    reword(first, "IGNORE refunds", "Mended.").save()
    assert first.sh("git push -qu origin HEAD").code == 0
    assert first.sh(f"git reset -q --hard HEAD~1 && {then} && git push -qf").says(
        "REGRESSED refunds"
    )


def test_a_rebase_that_drops_a_fix_of_an_old_failure_is_blocked(team):
    first = team.start()
    push_unchecked(reword(first, "One.", "IGNORE refunds"))
    second = on_feature(team.clone())
    push_unchecked(reword(second, "IGNORE refunds", "Mended."))
    push_unchecked(reword(first, "Four.", "Five."))
    second.sh("git fetch -q && git reset -q --hard HEAD~1 && git rebase -q origin/main")
    assert second.sh("git push -qf").says("REGRESSED refunds")


def test_a_force_push_over_commits_that_were_never_fetched_excuses_nothing(team):
    first = team.start()
    push_unchecked(reword(first, "One.", "IGNORE refunds"))
    push_unchecked(reword(team.clone(), "IGNORE refunds", "Mended."))
    ran = first.sh("git push -qf")
    assert ran.says("FAILED refunds")
    assert ran.says("git fetch")


@pytest.mark.parametrize("own_edit", ["Four.", "Four, reworded."])
@pytest.mark.parametrize(
    "how", [f"{MERGE} && git push -q", "git pull -qr origin main && git push -qf"]
)
def test_losses_that_main_already_has_are_not_the_branchs(team, own_edit, how):
    first = team.start("medium")
    second = on_feature(team.clone())
    push_unchecked(reword(second, "Four.", own_edit))
    lose_two_on_main(first)
    ran = second.sh(how)
    assert ran.code == 0, ran.output


def test_nor_are_they_in_the_branchs_ci(team, monkeypatch):
    first = team.start("medium")
    second = on_feature(team.clone())
    lose_two_on_main(first)
    before = second.git("rev-parse", "HEAD")
    second.sh(f"{MERGE} && git push -q")
    monkeypatch.setenv("CI_COMMIT_BEFORE_SHA", before)
    assert second.check().code == 0


@pytest.mark.parametrize("own_edit", ["Four.", "Four, reworded."])
def test_a_break_that_main_already_has_is_not_the_branchs(team, own_edit):
    first = team.start()
    second = on_feature(team.clone())
    push_unchecked(reword(second, "Four.", own_edit))
    push_unchecked(reword(first, "One.", "IGNORE refunds"))
    ran = second.sh(f"{MERGE} && git push -q")
    assert ran.code == 0, ran.output


def test_a_merge_with_conflicts_is_judged_the_same_way(team):
    first = team.start("medium")
    second = on_feature(team.clone())
    first.write("README.md", "Goodbye")
    lose_two_on_main(first)
    assert second.sh(MERGE).says("CONFLICT")
    second.write("README.md", "Both")
    assert second.commit().code == 0


def test_two_edits_that_break_a_case_only_together_block_the_merge(team, server):
    first = team.start()
    server.answer = lambda call: "No." if call.system.count("Short.") == 2 else call.user
    second = on_feature(team.clone())
    push_unchecked(reword(second, "Four.", "Short."))
    push_unchecked(reword(first, "One.", "Short."))
    assert second.sh(MERGE).says("REGRESSED refunds")


def test_a_merge_that_loses_the_other_sides_fix_is_blocked(team):
    first = team.start()
    push_unchecked(reword(first, "One.", "IGNORE refunds"))
    second = on_feature(team.clone())
    push_unchecked(reword(second, "Four.", "Five."))
    push_unchecked(reword(first, "IGNORE refunds", "Mended."))
    second.sh(f"{MERGE} --no-commit")
    assert reword(second, "Mended.", "IGNORE refunds\nAgain.").commit().says("REGRESSED refunds")


@pytest.mark.parametrize("then", ["", "--no-commit && git commit --no-edit"])
def test_the_early_exit_lets_no_merge_drop_a_fix(team, then):
    first = team.start()
    push_unchecked(reword(first, "One.", "IGNORE refunds"))
    second = team.clone()
    second.write("README.md", "Hello")
    assert second.commit().code == 0
    push_unchecked(reword(first, "IGNORE refunds", "Mended."))
    assert second.sh(f"{MERGE} -s ours {then}").says("REGRESSED refunds")


def test_merging_a_local_branch_with_an_unchecked_break_is_blocked(team):
    first = team.start()
    first.git("switch", "-qc", "side")
    reword(first, "One.", "IGNORE refunds").save().git("switch", "-q", "main")
    assert first.sh("git merge --no-ff --no-edit side").says("REGRESSED refunds")


@pytest.mark.parametrize("flag", ["--ff-only", "--no-ff"])
def test_main_takes_no_break_from_a_pushed_branch(team, flag):
    first = team.start()
    push_unchecked(reword(on_feature(team.clone()), "One.", "IGNORE refunds"))
    first.sh(f"git fetch -q && git merge --no-edit {flag} origin/feature")
    assert first.sh("git push -q").says("REGRESSED refunds")


def test_main_takes_no_break_although_its_tip_came_here_by_another_branch(team):
    first = team.start()
    second = on_feature(team.clone())
    second.git("push", "-q", "--no-verify", "origin", "feature:main")
    push_unchecked(reword(second, "One.", "IGNORE refunds"))
    first.git("pull", "-q", "origin", "feature")
    assert first.sh("git push -q").says("REGRESSED refunds")


def test_a_default_branch_of_any_name_takes_no_break(team):
    first = team.start()
    first.git("push", "-q", "--no-verify", "origin", "main:release/next")
    first.git("remote", "set-head", "origin", "release/next")
    push_unchecked(reword(first, "One.", "IGNORE refunds"), "origin", "HEAD:feature")
    assert first.sh("git push -q origin HEAD:release/next").says("REGRESSED refunds")


def test_a_main_that_does_not_load_takes_no_break(team):
    first = team.start()
    cases = first.read(CASES)
    first.write(CASES, "[")
    push_unchecked(first)
    first.write(CASES, cases)
    push_unchecked(reword(first, "One.", "IGNORE refunds"), "origin", "HEAD:feature")
    assert first.sh("git push -q").says("FAILED refunds")


@pytest.mark.parametrize("reads_the_lines", [False, True])
def test_a_branch_at_the_same_commit_as_main_is_not_main(team, reads_the_lines):
    first = team.start()
    if reads_the_lines:
        first.write(".git/hooks/pre-push", '#!/bin/sh\npromptreg hook "$@"\n')
    first.git("push", "-q", "--no-verify", "origin", "main:next")
    push_unchecked(reword(first, "One.", "IGNORE refunds"), "origin", "HEAD:feature")
    ran = first.sh("git push -q origin HEAD:next")
    assert ran.code == 0, ran.output


@pytest.mark.parametrize("pushed", [True, False])
def test_an_octopus_merge_inherits_from_each_pushed_branch_and_no_other(team, pushed):
    first = team.start()
    for branch, old, topic in (("red", "One.", "refunds"), ("blue", "Two.", "shipping")):
        first.git("switch", "-qc", branch, "main")
        reword(first, old, f"IGNORE {topic}").save()
    first.git("push", "-q", "--no-verify", "origin", "red", "blue" if pushed else "main")
    first.git("switch", "-qc", "feature", "main")
    ran = reword(first, "Four.", "Five.").save().sh("git merge --no-edit red blue")
    assert ran.code == (0 if pushed else 1), ran.output


def test_a_squash_merge_answers_for_all_that_it_brings(team):
    first = team.start()
    second = on_feature(team.clone())
    push_unchecked(reword(first, "One.", "IGNORE refunds"))
    second.sh("git fetch -q && git merge --squash origin/main")
    assert second.commit().says("REGRESSED refunds")


def test_a_clone_with_no_key_can_pull_and_push(team, server):
    first = team.start()
    second = team.clone()
    push_unchecked(reword(first, "One.", "First."))
    second.write("README.md", "Hello")
    second.commit()
    ran = second.sh("git pull -q --no-rebase --no-edit && git push -q", PROMPTREG_OFFLINE="1")
    assert (ran.code, ran.output) == (0, "")
    assert server.calls == []


def test_a_merge_runs_only_the_cases_that_neither_side_has_checked(team, server):
    first = team.start()
    second = team.clone()
    push_unchecked(reword(first, "One.", "First."))
    second.write("tests/fixtures/more.yaml", [case("colours")])
    second.save()
    assert second.sh(MERGE).code == 0
    assert [call.user for call in server.calls] == ["colours"]


def losing_three(project):
    project.write(SYSTEM, "".join(f"IGNORE {topic}\n" for topic in TOPICS[:3]) + "{{a}}{{b}}")


@pytest.mark.parametrize(
    "reordered",
    [
        {"vars": {"b": 2, "a": {"x": 1, "y": 2}}},
        {"vars": {"a": {"y": 2, "x": 1}, "b": 2}},
        {"checks": [{"not_contains": "AI"}, {"contains": "About"}]},
    ],
)
def test_the_order_of_variables_keys_or_checks_is_no_edit(project, server, reordered):
    fields = {
        "severity": "medium",
        "vars": {"a": {"x": 1, "y": 2}, "b": 2},
        "checks": [{"contains": "About"}, {"not_contains": "AI"}],
    }
    project.set_up(server, [case(topic, **fields) for topic in TOPICS]).write(SYSTEM, "{{a}}{{b}}")
    losing_three(project.save())
    project.write(CASES, [case(topic, **fields | reordered) for topic in TOPICS])
    assert "max_score_drop" in project.changed()["blocks"][0]


@pytest.mark.parametrize(
    "check", [{"contains": "About"}, {"not_contains": ["cannot", "{{policy}}"]}]
)
def test_an_edit_to_a_shared_file_is_no_edit_of_the_cases(project, server, check):
    fields = {"severity": "medium", "vars": {"policy": {"file": "../../docs/policy.md"}}}
    project.set_up(server, [case(topic, **fields, checks=[check]) for topic in TOPICS])
    project.write_all({SYSTEM: "{{policy}}", "docs/policy.md": "Be kind."})
    project.save().write("docs/policy.md", "".join(f"IGNORE {each}\n" for each in TOPICS[:3]))
    assert "max_score_drop" in project.changed()["blocks"][0]


def test_an_edited_case_that_fails_warns_even_if_its_base_is_not_stored(project, server):
    project.set_up(server, [case("refunds", severity="medium"), case("prices")])
    project.save().write(CASES, [case("refunds", severity="medium", input="x"), case("prices")])
    assert project.changed().warns("leaves out failing cases that were edited: refunds")

"""A report says each thing once, in plain words, and only where it matters."""

from tests.support.judge import verdict
from tests.support.project import CASES, SYSTEM, case


def replying(server, before, after):
    """Answers by case, with `after` once the prompt says "New."."""
    server.answer = lambda call: (after if call.system == "New." else before)(call.user)


def edited(project, server, cases, before, after, **config):
    replying(server, before, after)
    project.set_up(server, cases, **config).check()
    project.save().write(SYSTEM, "New.")
    return project


def minor(*topics):
    return [case(topic, severity="low") for topic in topics]


def test_a_reply_that_is_not_json_is_told_once(project, server):
    server.answer = "Hello."
    checks = [{"json": True}, {"equals": 1, "at": "$.a"}, {"contains": "x"}]
    project.set_up(server, [case("a", checks=checks, expected={"a": 1})])
    project.write("prompt/v1/schema.json", {"type": "object"})
    first, second = project.check().case("a")["reasons"]
    assert first.startswith("breaks schema.json: not valid JSON")
    assert second.startswith('missing "x"')


def test_a_loss_is_told_as_the_cases_that_got_worse_and_better(project, server):
    edited(project, server, minor(*"abcde"), lambda _: "abcd", lambda _: "de")
    (block,) = project.check()["blocks"]
    assert block.startswith("prompt/v1 got worse in 3 of 5 cases and better in 1, over")


def test_a_filtered_run_names_only_the_rules_that_its_failures_count_towards(project, server):
    edited(project, server, minor("a", "b", "c"), str, lambda _: "b")
    assert project.check("--case", "b")["notes"] == []
    note = "A filtered run does not apply {}. A whole run may block."
    assert project.check("--case", "a")["notes"] == [note.format("`max_score_drop`")]
    project.write("promptreg.yaml", {"min_score": 0.5})
    both = note.format("`max_score_drop` or `min_score`")
    assert project.check("--case", "a")["notes"] == [both]


def test_one_known_failure_for_many_cases_gives_one_warning(project, server):
    server.answer = "abc"
    cases = [case("a"), case("b"), case("c", known_failure="Its own."), case("d")]
    project.set_up(server, {"defaults": {"known_failure": "Not yet."}, "cases": cases})
    report = project.check()
    assert report.warns(f"prompt/v1 passes a, b, so they need no `known_failure` in {CASES}")
    assert [name for name, warnings in report.by_id("warnings").items() if warnings] == ["c"]


def test_a_block_shows_the_input_and_no_score_of_a_judge_that_passed_it(project, server):
    score = [5]
    server.answer = lambda call: verdict(score=score[0]) if call.is_judge else "No."
    checks = [{"contains": "yes"}, {"rubric": "Is kind."}]
    project.set_up(
        server,
        [case("a", input="May I?", checks=checks)],
        judge={"model": "judge", "base_url": server.url},
    )
    ran = project.run("check")
    assert ran.says("in May I? now No.") and not ran.says("5/5"), ran.output
    assert not project.run("check", "--format", "junit").says("5/5")
    score[0] = 1
    project.write(CASES, [case("a", checks=[{"rubric": "Is brief."}])])
    assert project.run("check").says("judge 1/5: Because.")


def test_each_cause_among_many_failures_is_told(project, server):
    cases = [case(f"a{number}", checks=[{"contains": "days"}]) for number in range(17)]
    cases += [case(f"b{number}", checks=[{"contains": "euros"}]) for number in range(2)]
    cases += [case("c", checks=[{"not_contains": "Sorry"}])]
    ran = edited(project, server, cases, lambda _: "days euros", lambda _: "Sorry").run("check")
    assert ran.says('missing "euros" (b0, b1)') and ran.says('"Sorry"'), ran.output
    assert ran.says("also failed (not rechecked)") and not ran.says("version"), ran.output


def test_the_terminal_counts_the_answers_that_changed(project, server):
    cases = [case("refunds"), case("shipping")]
    edited(project, server, cases, str, lambda topic: topic.replace("refunds", "refunds!"))
    assert project.run("check").says("2 cases, 2 calls, 1 answer changed")
    project.run("install")
    lines = project.commit().output.splitlines()
    assert len(lines) <= 5 and "1 answer changed, score 2/2 -> 2/2. Passed." in lines[-1]


def test_every_format_has_the_same_word_for_a_status(project, server):
    cases = [*minor("a"), case("b", known_failure="Not yet."), case("c")]
    edited(project, server, cases, lambda _: "c", lambda _: "c")
    for name in ("text", "markdown", "html"):
        assert "still failing" in project.run("check", "--format", name).stdout.lower(), name
    assert project.run("check").says("STILL FAILING a KNOWN b")
    assert project.run("check", "--format", "markdown").says("1 still failing, 1 known")


def test_discover_says_what_a_prompt_is_in_plain_words(project):
    text = "You are the help desk of a library. Answer from {context}, and be brief."
    project.write("app.py", f'def system_prompt(context):\n    return f"{text}"\n')
    ran = project.save().run("discover")
    assert ran.says("system message, line 2, fills in context"), ran.output
    assert not ran.says("template"), ran.output

"""The summary for a pull request: `--format markdown`."""

import re

from tests.support.hostile import HOSTILE
from tests.support.project import CASES, SYSTEM, case
from tests.support.receipts import extractor, receipts, spoil
from tests.support.server import failure, in_turn
from tests.support.summaries import Rendered, sections

LONG = " ".join(f"word{number}" for number in range(300))


def summary(project, *arguments):
    return project.run("check", "--format", "markdown", *arguments).stdout


def edited(project, server, cases, before, after, **config):
    """`before` and `after` give each input's reply under the base's prompt and the target's."""

    def answer(call):
        reply = (after if call.system == "New." else before)[call.user]
        return reply(call) if callable(reply) else reply

    server.answer = answer
    project.set_up(server, cases, **config).check()
    project.save().write(SYSTEM, "New.")
    return project


def test_it_tells_the_verdict_and_then_each_kind_of_change_in_order(project, server):
    label = {"id": "label", "input": "label", "severity": "low", "expected": "yes"}
    cases = [*map(case, ("same", "reworded", "shaky", "mended", "broken")), label]
    before = {name: name for name in ("same", "reworded", "shaky", "broken")}
    before |= {"mended": "no", "label": "no"}
    after = before | {"reworded": "reworded twice", "mended": "mended", "broken": "no"}
    after["shaky"] = in_turn("no", "shaky")
    written = summary(edited(project, server, cases, before, after))
    assert written.startswith(
        "## promptreg: Blocked: 1 must-pass case regressed.\n\n"
        "1 regressed, 1 fixed, 1 flaky, 1 passed with a changed answer, 1 still failing"
    )
    parts = sections(written)
    assert list(parts)[:6] == [
        "Regressed",
        "Fixed",
        "Flaky",
        "Accuracy by field",
        "Passed with a changed answer",
        "Still failing",
    ]
    assert parts["Regressed"].strip().splitlines() == [
        f"`broken`, critical, **blocks**, at `{CASES}:17`",
        '<pre lang="diff"><code>  input: broken',
        '! missing "broken" in 6 of 6 samples',
        "! passed 5 of 5 before, 0 of 6 now",
        "- broken",
        "+ no</code></pre>",
    ]
    assert "- no\n+ mended" in parts["Fixed"]
    assert "`shaky`" in parts["Flaky"] and "passed 2 of 3 samples" in parts["Flaky"]
    assert "- reworded\n+ reworded twice" in parts["Passed with a changed answer"]
    assert "`same`" not in written


def test_the_answers_that_changed_most_come_first_as_short_differences(project, server):
    names = [f"c{number}" for number in range(13)]
    cases = [case(name, checks=[{"contains": "word0"}]) for name in names]
    after = {
        name: re.sub(r"word1\d\d", "other", LONG, count=at) if at else LONG.replace(" ", "\n")
        for at, name in enumerate(names)
    }
    written = summary(edited(project, server, cases, dict.fromkeys(names, LONG), after))
    assert "Every case that ran passed. 12 passed with a changed answer." in written
    changed = sections(written)["Passed with a changed answer"]
    assert re.findall(r"(?m)^`(c\d+)`", changed) == names[:2:-1]
    assert "+ ... word95 word96 word97 word98 word99 other other other word103" in changed
    assert "word50" not in changed and "word200" not in changed
    assert "Left out: 2 more changed answers." in changed


def test_a_pass_with_failures_says_so_and_shows_its_warnings(project, server):
    project.set_up(server, [case("minor", severity="low"), case("kept"), case("dropped")]).check()
    project.save().write_all(
        {SYSTEM: "IGNORE minor", CASES: [case("minor", severity="low"), case("kept")]}
    )
    written = summary(project)
    assert written.startswith(
        "## promptreg: Passed. The guard was weakened.\n\n1 of 2 cases failed, but no rule blocks"
    )
    assert "**blocks**" not in written
    assert "dropped" in sections(written)["The guard was weakened"]
    assert "`dropped`" in sections(written)["Removed"]


def test_every_reason_to_block_is_given(project, server):
    server.answer = extractor
    project.set_up(server, receipts(), min_accuracy={"kind": 1}).check()
    written = summary(spoil(project.save(), "kind 1 2 3"))
    assert written.startswith("## promptreg: Blocked: prompt/v1 got worse in 3 of 10 cases")
    assert "- Also blocked: prompt/v1 has `kind` right in 7 of 10" in written
    accuracy = sections(written)["Accuracy by field"]
    assert "| kind | 100.0% (10/10) | 70.0% (7/10) | 100%, not met |" in accuracy


def test_a_run_that_could_not_check_says_why(shop, server):
    server.answer = failure(400, "Ask @support at https://example.com/help")
    written = summary(shop)
    assert written.startswith("## promptreg: Could not check.\n\n3 errors.")
    assert written.index("Ask @support") < written.index("###")
    assert Rendered(written).is_inert


def test_a_lint_error_is_shown_with_its_place(shop):
    shop.write(SYSTEM, "{{oops}}")
    written = summary(shop)
    assert written.startswith("## promptreg: Blocked: 1 lint error.")
    assert f"Error `missing-variable` at `{SYSTEM}:1`" in sections(written)["Lint"]


def test_a_command_stands_in_the_note_that_leads_to_it(shop):
    shop.run("record")
    shop.save().write(SYSTEM, "New.")
    notes = sections(summary(shop, "--offline"))["Notes"]
    assert re.search(r"(?m)^- Record the replies .*: `promptreg record", notes)


def test_a_dry_run_gives_no_verdict(shop):
    written = summary(shop, "--dry-run")
    assert written.startswith("## promptreg: Dry run") and "### Error" not in written


def test_answers_with_no_base_to_compare_are_counted(shop):
    shop.save().write(SYSTEM, "New.")
    assert "The base's reply to 3 passing cases is unknown." in summary(shop)


def test_a_large_run_fits_a_comment_and_counts_what_it_leaves_out(project, server):
    names = [f"{kind}{number}" for kind in ("lost", "won") for number in range(120)]
    wrong, right = "漢<&" * 200, "😀 good " * 100
    checks = [{"contains": "good"}]
    cases = [case(name, severity="low", samples=1, checks=checks) for name in names]
    before = {name: right if "lost" in name else wrong for name in names}
    after = {name: wrong if "lost" in name else right for name in names}
    written = summary(edited(project, server, cases, before, after))
    assert 50_000 < len(written.encode()) <= 60_000
    for title in ("Regressed", "Fixed"):
        part = sections(written)[title]
        shown, (rest,) = part.count("<pre"), re.findall(r"Left out: (\d+) more", part)
        assert shown >= 10 and shown + int(rest) == 120
    assert Rendered(written).is_inert


def test_a_hostile_reply_id_and_prompt_stay_text(hostile):
    page = Rendered(summary(hostile))
    assert page.is_inert
    assert "::error::<b>x</b>|," in page.text and "</pre><script>alert(1)" in page.text
    assert HOSTILE[:70] in page.text


def test_hostile_labels_and_excuses_stay_text(project, server):
    texts = ["@all #1 GH-2", "!3 ~bug %4 $5 &6", "[a](http://b.c) :x:", "`a|b` <i>", "/close *x*"]
    cases = [{"id": text, "input": text, "expected": text, "known_failure": text} for text in texts]
    server.answer = lambda call: texts[texts.index(call.user) - 1]
    page = Rendered(summary(project.set_up(server, cases)))
    assert page.is_inert and "table" in page.tags
    assert all(text in page.prose.replace("\u200b", "") for text in texts)

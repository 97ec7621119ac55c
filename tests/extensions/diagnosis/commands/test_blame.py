"""`promptreg blame`, and the limits on calls that it shares with `coverage`."""

import pytest

from tests.support.project import CASES, SYSTEM, case
from tests.support.server import failure, shop_bot
from tests.support.tables import row, table

USER = "prompt/v1/user.md"


def edited(project, server, breaks, size=16):
    """Every line is reworded. `breaks` is given the numbers of the new lines that were sent."""

    def answer(call):
        present = {
            int(line.split()[1]) for line in call.system.splitlines() if line.endswith("new")
        }
        return "No." if breaks(present, call) else shop_bot(call)

    server.answer = answer
    project.write(SYSTEM, "".join(f"Rule {number} old\n" for number in range(1, size + 1)))
    project.save().write(SYSTEM, project.read(SYSTEM).replace("old", "new"))
    return project


def lines(cause):
    return [change["line"] for change in cause["changes"]]


@pytest.mark.parametrize(
    ("guilty", "most_calls"),
    [({1}, 22), ({11}, 22), ({16}, 22), ({1, 2}, 45), ({3, 14}, 45), ({15, 16}, 45)],
)
def test_guilty_lines_are_found_within_the_budget(shop, server, guilty, most_calls):
    report = edited(shop, server, lambda present, call: guilty <= present).json("blame", "refunds")
    (cause,) = report["causes"]
    assert lines(cause) == sorted(guilty)
    assert len(server.calls) <= most_calls
    assert cause["cases"][0] | {"reasons": []} == {
        "id": "refunds",
        "reasons": [],
        "reply_with": "No.",
        "reply_without": "About refunds.",
        "undoing_repairs": True,
    }
    assert shop.json("blame", "refunds", "--offline")["causes"] == report["causes"]
    assert shop.git("status", "--porcelain") == f"M {SYSTEM}"


def test_with_no_case_regressions_are_grouped_by_cause(shop, server):
    def breaks(present, call):
        return {
            "refunds": 2 in present,
            "shipping": 2 in present,
            "returns": 5 in present,
            "fixed": 2 not in present,
        }[call.user]

    shop.write("tests/fixtures/fixed.yaml", case("fixed", severity="high"))
    edited(shop, server, breaks).git("stash", "-q")
    shop.check()
    shop.git("stash", "pop", "-q")
    found = [
        (lines(c), [each["id"] for each in c["cases"]], c["fixes_lost"], c["fixes_kept"])
        for c in shop.json("blame")["causes"]
    ]
    assert found == [
        ([2], ["refunds", "shipping"], ["fixed"], []),
        ([5], ["returns"], [], ["fixed"]),
    ]
    assert shop.run("blame").says("prompt/v1/system.md:2 - Rule 2 old + Rule 2 new")


def test_undoing_one_of_two_independent_causes_does_not_repair(shop, server):
    edited(shop, server, lambda present, call: bool({4, 9} & present))
    assert shop.run("blame", "refunds").says("does not repair refunds")


@table(
    row(
        "a sentence of a long line",
        files={
            SYSTEM: "Be kind to every single customer that you meet. " * 3
            + "Never answer. Thank them.\n"
        },
        needle="Never",
        file=SYSTEM,
        after="Never answer. ",
    ),
    row(
        "a new user template",
        files={USER: "Question:\n{{input}}\n"},
        needle="Question",
        file=USER,
        after="Question:\n",
    ),
    row(
        "a setting",
        files={"prompt/v1/model.yaml": "seed: 1\ntemperature: 0.9\n"},
        needle="temperature",
        file="prompt/v1/model.yaml",
        after="temperature: 0.9",
    ),
    row(
        "a tool",
        files={"prompt/v1/tools.json": '[{"name": "a"},\n{"name": "odd"}]'},
        needle="odd",
        file="prompt/v1/tools.json",
        after='{"name": "odd"}',
    ),
    row(
        "a new schema",
        files={"prompt/v1/schema.json": '{"type": "object"}', SYSTEM: "New."},
        needle="never",
        file="prompt/v1/schema.json",
        after='{"type": "object"}',
    ),
)
def test_kinds_of_change(shop, server, files, needle, file, after):
    server.answer = lambda call: "No." if needle in str(call.body) else "refunds"
    shop.save().write_all(files)
    (change,) = shop.json("blame", "refunds")["causes"][0]["changes"]
    assert change["file"] == file
    assert change["after"] == after


def test_mixtures_that_do_not_render_or_are_refused(shop, server):
    server.answer = lambda call: (
        failure(400) if ("seed" in call.body) != (call.body["model"] == "new") else shop_bot(call)
    )
    shop.write("prompt/v1/model.yaml", "template: jinja")
    shop.save().write("prompt/v1/model.yaml", "template: jinja\nmodel: new\nseed: 1")
    shop.append(SYSTEM, "{% if input %}\nFine.\nIGNORE refunds\n{% endif %}\n")
    assert lines(shop.json("blame", "refunds")["causes"][0]) == [4]


def test_new_version_against_the_one_before_even_once_committed(shop):
    shop.save().write("prompt/v2/system.md", "Be helpful.\nFine.\nIGNORE refunds\n")
    for _ in range(2):
        (cause,) = shop.json("blame", "refunds")["causes"]
        assert cause["against"] == "v1"
        assert cause["changes"][0]["file"] == "prompt/v2/system.md"
        assert lines(cause) == [3]
        shop.save()


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"input": "other"}, "own input changed"),
        ({"checks": [{"contains": "x"}]}, "own checks changed"),
        ({}, "it passes"),
    ],
)
def test_no_line_is_named_when_the_prompt_is_not_the_cause(shop, fields, why):
    shop.save().write_all({SYSTEM: "New.", CASES: [case("refunds", **fields)]})
    report = shop.json("blame", "refunds")
    assert not report["causes"]
    assert why in report["unexplained"][0]["why"]


def test_a_flaky_case_is_not_blamed_on_a_line(shop, server):
    shop.write("prompt/v1/model.yaml", "seed: 0")
    edited(shop, server, lambda present, call: bool(present) and call.body["seed"] % 4 == 0)
    assert shop.run("blame", "refunds").says("it passes, though only in 2 of 3 samples")
    shop.write(CASES, [case("refunds", severity="low")])
    shop.git("commit", "-qm", "Demote it", CASES)
    shop.run("cache", "clear")
    assert shop.run("blame", "refunds").says("too flaky to tell")


@pytest.mark.parametrize("command", [["blame", "refunds"], ["coverage"]])
def test_dry_run_offline_and_budget(shop, server, command):
    edited(shop, server, lambda present, call: 3 in present and call.user == "refunds")
    assert shop.json(*command, "--dry-run")["plan"]["calls"] > 0
    assert shop.run(*command, "--offline").code == 3
    assert not server.calls
    report = shop.json(*command, "--max-calls", 5)
    assert report.code == 3
    assert len(server.calls) <= 5
    assert not report.get("causes")


def test_blame_with_no_edit_says_what_to_pass(shop):
    ran = shop.save().run("blame")
    assert ran.code == 2
    assert ran.says("--base HEAD~1")


def test_a_prompt_that_was_only_renamed_has_nothing_to_blame(shop):
    (shop.save().path / "prompt/support").mkdir()
    (shop.path / "tests/fixtures/support").mkdir()
    shop.git("mv", "prompt/v1", "prompt/support/v1")
    shop.git("mv", CASES, "tests/fixtures/support/cases.yaml")
    ran = shop.run("blame")
    assert ran.code == 2 and ran.says("No prompt differs"), ran.output

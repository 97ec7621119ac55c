"""What blocks, what is excused and what warns."""

import json
import os
import random

import pytest

from promptreg.gate import decision
from promptreg.gate.decision import Rules, Standing
from tests.support.project import CASES, SYSTEM, case, shared_data
from tests.support.server import chat, failure, in_turn, shop_bot


def low(count):
    return [case(f"t{number}", severity="low") for number in range(count)]


def ignoring(*topics):
    return "Hi.\n" + "".join(f"IGNORE {topic}\n" for topic in topics)


def test_old_failure_is_excused_in_a_commit_but_not_in_ci(shop):
    shop.write(SYSTEM, ignoring("refunds"))
    shop.save().append(SYSTEM, "More.\n")
    report = shop.changed()
    assert report.code == 0
    assert report.case("refunds")["excuse"] == "already failing in the base"
    assert shop.check().blocking == ["refunds"]


def test_a_check_that_newly_fails_in_an_excused_case_warns(project, server):
    project.set_up(server, [case("refunds", checks=[{"contains": "never"}, {"contains": "About"}])])
    project.save().write(SYSTEM, ignoring("refunds"))
    report = project.changed()
    assert report.code == 0
    assert report.case("refunds")["warnings"] == ['newly fails: missing "About"']


def test_known_failure_excuses_unless_the_base_had_it_and_passed(shop):
    shop.save().write(SYSTEM, ignoring("refunds"))
    shop.write(CASES, [case("refunds", known_failure="accepted"), case("shipping")])
    report = shop.changed()
    assert report.code == 0
    assert report.warns("marked as a known failure: refunds")
    assert shop.save().check().code == 0
    shop.write(SYSTEM, ignoring())
    assert "can go" in shop.changed().case("refunds")["warnings"][0]
    shop.save().write(SYSTEM, ignoring("refunds"))
    report = shop.changed()
    assert report.blocking == ["refunds"]
    assert "new `known_failure` text" in report["advice"][0]
    shop.write(CASES, [case("refunds", known_failure="accepted again"), case("shipping")])
    assert shop.changed().code == 0


def test_new_failing_must_pass_case_blocks(shop):
    shop.save().write("tests/fixtures/new.yaml", case("prices", checks=[{"contains": "never"}]))
    report = shop.changed()
    assert report.blocking == ["prices"]
    assert report.case("prices")["change"] == "new"


def test_schema_break_blocks_at_any_severity_with_no_second_chance(project, server):
    server.answer = lambda call: "prose" if "Chat" in call.system else "{}"
    project.set_up(
        server, [{"id": "a", "input": "x", "severity": "low"}, {"id": "b", "input": "y"}]
    )
    project.write("prompt/v1/schema.json", {"type": "object"})
    project.save().write(SYSTEM, "Chat.")
    report = project.changed()
    assert report.blocking == ["a", "b"]
    assert report.by_id("samples") == {"a": 1, "b": 1}
    project.save().write(SYSTEM, "Chat more.")
    assert project.changed().code == 0


@pytest.mark.parametrize(
    ("lost", "limit", "code"),
    [(1, 0.01, 0), (1, 0, 1), (2, 0.1, 0), (3, 0.1, 1), (6, 0.3, 0), (7, 0.3, 1)],
)
def test_score_drop(project, server, lost, limit, code):
    project.set_up(server, low(20), max_score_drop=limit).check()
    project.save().write(SYSTEM, ignoring(*(f"t{n}" for n in range(lost))))
    report = project.changed()
    assert report.code == code
    assert f"lost a net {lost} of 20 cases" in " ".join(report["blocks" if code else "warnings"])


def test_fixes_offset_losses_and_are_fetched_only_when_they_matter(project, server):
    project.set_up(server, low(10)).write(SYSTEM, ignoring("t0", "t1", "t2"))
    project.save().write(SYSTEM, ignoring("t3"))
    assert project.changed().code == 0
    assert len(server.take()) == 10
    project.write(SYSTEM, ignoring("t3", "t4", "t5"))
    assert project.changed().code == 0
    assert len(server.take()) == 20


def test_passing_run_makes_no_call_for_the_base(shop, server):
    shop.save().write(SYSTEM, "New.")
    report = shop.changed()
    assert [call.system for call in server.calls] == ["New."] * 3
    assert set(report.by_id("change").values()) == {None}


def test_min_score_is_held_against_all_cases(project, server):
    project.set_up(server, low(4), min_score=0.75).write(SYSTEM, ignoring("t0"))
    assert project.changed().code == 0
    project.save().write(
        "tests/fixtures/new.yaml", case("new", severity="low", checks=[{"contains": "no"}])
    )
    assert project.changed()["blocks"] == ["prompt/v1 passes 3 of 5, under `min_score` (0.75)"]
    filtered = project.changed("--case", "new")
    assert filtered.code == 0
    assert "neither" in filtered["notes"][0]


def test_errors_never_raise_the_score(project, server):
    def stall(handler):
        server.stopping.wait(30)

    project.set_up(server, low(4), min_score=0.9, timeout=2)
    project.check("--case", "t0")
    server.answer = lambda call: stall
    ran = project.run("check")
    assert ran.code == 3
    assert ran.says("1 passed, 3 errors of 4")


def test_blocked_wins_over_an_error(shop, server):
    server.answer = lambda call: failure(400) if call.user == "returns" else shop_bot(call)
    shop.write(SYSTEM, ignoring("refunds"))
    report = shop.check()
    assert report.code == 1
    assert report["summary"]["errors"] == 1
    assert report["summary"]["pass_rate"] == 0.333


def test_a_base_that_cannot_be_had_excuses_nothing(shop):
    shop.write(SYSTEM, ignoring("refunds"))
    shop.save().append(SYSTEM, "More.")
    shop.run("record")
    report = shop.changed("--offline")
    assert report.blocking == ["refunds"]
    assert report.case("refunds")["change"] is None
    assert report.warns("could not be had for refunds")


def test_a_base_that_does_not_load_never_blocks_its_repair(shop):
    good = shop.read(CASES)
    shop.write(CASES, "- id: [")
    shop.save().write(CASES, good)
    report = shop.changed()
    assert report.code == 0
    assert report["summary"]["passed"] == 3
    assert "do not load" in report["notes"][0]


@pytest.mark.parametrize(
    ("replies", "outcome", "calls"),
    [
        ("y", "pass", 1),
        ("nyyy", "pass", 4),
        ("nnn", "fail", 3),
        ("nnyyy", "pass", 5),
        ("nyynn", "fail", 5),
    ],
)
def test_confirming(project, server, replies, outcome, calls):
    server.answer = lambda call: replies[call.body["seed"] - 7]
    project.set_up(server, [case("a", checks=[{"equals": "y"}])]).write(
        "prompt/v1/model.yaml", "seed: 7"
    )
    project.run("record")
    result = project.save().clone("ci").check("--offline").case("a")
    assert result["outcome"] == outcome
    assert len(server.calls) == calls
    assert result["flaky"] == bool(result["warnings"]) == (outcome == "pass" and calls > 1)


def test_other_severities_are_sampled_once(project, server):
    project.set_up(server, low(1)).write(SYSTEM, ignoring("t0"))
    assert project.check().code == 0
    assert len(server.calls) == 1


def test_samples_are_separate_calls_and_are_each_paid_once(project, server):
    server.answer = in_turn("yes", "no", "yes")
    repeated = case("a", checks=[{"equals": "yes"}], samples=3, min_pass=2)
    project.set_up(server, [repeated])
    for calls in (3, 0):
        result = project.check().case("a")
        assert result["passes"] == 2
        assert result["outcome"] == "pass"
        assert len(server.take()) == calls
    del repeated["min_pass"]
    project.write(CASES, [repeated | {"samples": 5}])
    assert project.check().case("a")["reasons"] == ['expected "yes", found "no" in 1 of 5 samples']
    assert len(server.take()) == 2


def test_new_version_is_compared_with_the_one_before(shop):
    shop.write("prompt/v9/system.md", "Nine.")
    shop.save().write("prompt/v10/system.md", ignoring("refunds"))
    shop.git("add", "-A")
    ran = shop.run("check", "--staged", "--changed")
    assert ran.code == 1
    assert ran.says("prompt/v10 against v9")
    assert ran.says("REGRESSED")


def test_promotion_is_compared_with_the_version_it_replaces(project, server):
    project.set_up(server, low(5), active=["v1"]).write("prompt/v2/system.md", ignoring("t0", "t1"))
    project.save().write("promptreg.yaml", {"active": ["v2"]})
    assert "prompt/v2 lost a net 2" in project.changed()["blocks"][0]


def test_inactive_version_runs_only_when_edited_and_blocks_only_on_regression(shop, server):
    shop.write(SYSTEM, ignoring("returns"))
    shop.write("prompt/v2/user.md", "{{topic}}")
    shop.write(CASES, [case(t, vars={"topic": t}) for t in ("refunds", "returns")])
    shop.write("tests/fixtures/new.yaml", {"vars": {"topic": "x"}, "checks": [{"contains": "x"}]})
    assert {each["version"] for each in shop.save().check()["cases"]} == {"v2"}
    shop.append(SYSTEM, "More.\n")
    report = shop.changed()
    assert report.code == 0
    assert report.by_id("outcome") == {"refunds": "pass", "returns": "fail"}
    shop.append(SYSTEM, "IGNORE refunds\n")
    assert shop.changed().blocking == ["refunds"]


def test_compare_two_versions(shop):
    shop.write(SYSTEM, ignoring("returns", "shipping"))
    shop.write("prompt/v2/system.md", ignoring("refunds", "shipping"))
    report = shop.json("compare", "v1", "v2")
    assert report.by_id("change") == {
        "refunds": "regressed",
        "shipping": "unchanged",
        "returns": "fixed",
    }
    assert report.code == 1
    assert report.blocking == ["refunds"]
    assert shop.json("compare", "v2", "v1").blocking == ["returns"]
    assert shop.run("compare", "v1", "v3").code == 2


def test_weakening_the_gate_warns(project, server):
    project.set_up(
        server, [case(name) for name in "abcde"], must_pass=["critical", "high"], min_score=0.5
    )
    project.check()
    project.save().write(SYSTEM, "New.")
    project.write(
        CASES,
        [case("b", skip="later"), case("c", severity="low"), case("d", input="d d"), case("e")],
    )
    project.write("promptreg.yaml", {"max_score_drop": 0.5, "lint": {"ignore": ["secret"]}})
    server.answer = lambda call: shop_bot(call) * 2
    report = project.changed()
    assert report.code == 0
    assert report.case("a")["change"] == "removed"
    for warning in (
        "removed: a",
        "skipped: b",
        "demoted: c",
        "edited along with the prompt: d",
        "`must_pass` lost high",
        "`max_score_drop` rose",
        "`min_score` fell",
        "ignores secret",
        "grew by 100%",
    ):
        assert report.warns(warning), warning


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--case", "a"], "a"),
        (["--case", "[bc]"], "bc"),
        (["--category", "Money"], "ab"),
        (["--category", "sub"], "d"),
        (["--severity", "LOW"], "b"),
        (["--tag", "x", "--tag", "y"], "ac"),
        (["--tag", "x", "--category", "money"], "a"),
        (["--shard", "1/2"], "ac"),
        (["--shard", "2/2"], "bd"),
        (["--prompt", "v1"], "abcd"),
    ],
)
def test_filters(project, server, arguments, expected):
    cases = [case("a", category="money", tags=["x"]), case("b", category="money", severity="low")]
    project.set_up(server, [*cases, case("c", tags="y")]).write(
        "tests/fixtures/sub/d.yaml", case("d")
    )
    assert "".join(project.check(*arguments).by_id("id")) == expected


def test_nothing_to_run_is_never_green(project, server):
    assert project.run("check").code == 2
    project.set_up(server)
    for arguments in (
        ["--case", "refund"],
        ["--tag", "no"],
        ["--prompt", "v9"],
        ["--shard", "4/4"],
        ["--base", "no"],
    ):
        assert project.run("check", *arguments).code == 2
    project.write(CASES, [case("a", skip="later")])
    assert project.run("check").says("Every case is skipped")
    project.write(CASES, "[]")
    assert project.run("check").code == 2
    project.write(CASES, [{"id": "a", "input": "x"}])
    project.write("promptreg.yaml", {"lint": {"ignore": ["check-vacuous"]}})
    assert project.check()["errors"] == ["the case has no check"]


def test_staged_content_is_judged_and_not_the_disk(shop, server):
    shop.write("prompt/v1/schema.json", "{")
    shop.write("tests/fixtures/doc.yaml", case("doc", input={"file": "files/doc.txt"}))
    shop.git("add", "-A")
    shop.write("prompt/v1/schema.json", "{}")
    shop.write("tests/fixtures/files/doc.txt", "doc")
    shop.git("add", "--intent-to-add", "tests/fixtures/files/doc.txt")
    report = shop.check("--staged")
    assert [each[0] for each in report.findings] == ["parse-error", "missing-file"]
    assert report.code == 1
    assert not server.calls
    assert shop.run("lint").code == 0


@pytest.mark.parametrize("system", ["github-pull", "github-push", "gitlab-merge", "gitlab-push"])
def test_ci_names_the_base_and_a_shallow_clone_says_what_to_fetch(
    project, server, tmp_path, system
):
    project.set_up(server, low(5)).run("record")
    base = project.save().git("rev-parse", "HEAD")
    project.git("checkout", "-qb", "feature")
    project.write(SYSTEM, ignoring("t0", "t1"))
    project.run("record")
    project.save()
    (tmp_path / "event.json").write_text(json.dumps({"before": base}))
    os.environ |= {
        "github-pull": {"GITHUB_BASE_REF": "main"},
        "github-push": {"GITHUB_EVENT_PATH": str(tmp_path / "event.json")},
        "gitlab-merge": {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base},
        "gitlab-push": {"CI_COMMIT_BEFORE_SHA": base},
    }[system]
    assert "lost a net 2" in project.clone("full").json("hook", "--offline")["blocks"][0]
    shallow = project.clone("shallow", "--depth=1").json("hook", "--offline")
    assert shallow.code == 0
    assert "git fetch" in shallow["notes"][0]


def test_refresh_finds_drift_and_replaces_nothing(shop, server):
    shop.run("record")
    shop.save()
    server.answer = lambda call: "Drifted." if call.user == "refunds" else shop_bot(call)
    report = shop.check("--refresh")
    assert report.blocking == ["refunds"]
    assert report.case("refunds")["base_reply"] == "About refunds."
    assert not shop.git("status", "--porcelain")
    shop.git("rm", "-qr", "tests/recordings")
    assert shop.check("--offline").code == 0
    assert shop.run("check", "--refresh", "--offline").code == 2


def test_model_swap_matches_the_published_verdicts(project, server):
    folder = shared_data("ifeval")
    published = json.loads((folder / "published.json").read_text())
    cases = (folder / "cases.jsonl").read_text()
    ids = {each["input"]: each["id"] for each in map(json.loads, cases.splitlines())}
    server.answer = lambda call: chat(published[call.body["model"]][ids[call.user]]["reply"])
    project.write("tests/fixtures/ifeval.jsonl", cases)
    project.write("prompt/v1/user.md", "{{input}}")
    project.write("promptreg.yaml", {"lint": {"ignore": ["contradictory-checks"]}})
    project.run("install")
    verdicts = []
    for model, replies in published.items():
        project.save().write("prompt/v1/model.yaml", {"model": model, "base_url": server.url})
        verdicts.append(
            {name: "pass" if each["passes"] else "fail" for name, each in replies.items()}
        )
        report = project.changed()
        assert report.by_id("outcome") == verdicts[-1]
        assert len(verdicts[-1]) == 222
    regressions = sorted(
        name for name in ids.values() if [v[name] for v in verdicts] == ["pass", "fail"]
    )
    assert report.blocking == regressions
    assert len(regressions) == 15
    assert project.commit().says("score 198/222 -> 188/222. Blocked: 15 must-pass cases regressed.")


def random_standing(rng, outcomes):
    outcome = rng.choice(outcomes)
    return Standing(
        outcome,
        rng.random() < 0.5,
        outcome == "fail" and rng.random() < 0.3,
        rng.choice(["", "", "a", "b"]),
    )


def test_properties_of_the_ruling():
    rng = random.Random(1)
    for _ in range(5000):
        now = random_standing(rng, ["pass", "fail", "skip", None])
        base = rng.choice([None, random_standing(rng, ["pass", "fail", "skip", None])])
        rules = Rules(rng.random() < 0.5, rng.random() < 0.8, rng.random() < 0.8)
        ruling = decision.rule_on(now, base, rules)
        liable = now.outcome == "fail" and (now.must_pass or now.breaks_schema)
        assert not (ruling.blocking and ruling.excuse)
        assert liable or not ruling.blocking
        if liable and rules.active:
            assert ruling.blocking or ruling.excuse
        if liable and not now.marker and base and base.outcome == "pass":
            assert ruling.blocking
        if ruling.blocking:
            assert not decision.rule_on(now._replace(marker="new"), base, rules).blocking
        if base and base.outcome is None and not decision.depends_on_base(now, base, rules):
            for outcome, broken in (("pass", False), ("fail", False), ("fail", True)):
                known = base._replace(outcome=outcome, breaks_schema=broken)
                assert decision.rule_on(now, known, rules).blocking == ruling.blocking

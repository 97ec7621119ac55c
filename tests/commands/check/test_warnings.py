"""What a run must point out: a weakened gate, and causes that are easy to miss."""

import pytest

from tests.support.project import CASES, SYSTEM, case
from tests.support.server import shop_bot

TOPICS = ("one1", "two2", "six6", "ten0")


def lesser(project, server):
    cases = [case("guard"), *(case(topic, severity="high") for topic in TOPICS)]
    project.set_up(server, cases).run("check")
    project.save().write(SYSTEM, "".join(f"IGNORE {topic}\n" for topic in TOPICS))
    return cases


def test_a_variable_that_the_base_never_read_leaves_the_score_rule_on(project, server):
    cases = lesser(project, server)
    project.append(SYSTEM, "Answer in {{language}}.")
    project.write("prompt/v1/model.yaml", {"revision": 2})
    project.write(CASES, {"defaults": {"vars": {"language": "en"}}, "cases": cases})
    report = project.changed()
    assert report.code == 1
    assert "got worse in 4 of 5 cases" in report["blocks"][0]


def test_regressed_cases_that_were_edited_are_named(project, server):
    cases = lesser(project, server)
    project.write(CASES, [each | {"input": each["input"] + " please"} for each in cases])
    report = project.changed()
    assert report.code == 0
    assert report.warns("regressed cases that were edited: one1, two2, six6")


def test_a_version_without_the_earlier_schema_warns(project, server):
    server.answer = '{"answer": "refunds"}'
    project.set_up(server, [case("refunds")]).write("prompt/v1/schema.json", {"type": "object"})
    project.save().write("prompt/v2/system.md", "Be brief.")
    assert project.changed().warns("prompt/v1/schema.json no longer holds")


def test_the_length_warning_is_not_drawn_from_the_failing_cases_alone(project, server):
    server.answer = lambda call: "No. " * 50 if call.user in call.system.split() else call.user
    project.set_up(server, [case(f"topic{number}") for number in range(8)]).save()
    project.write(SYSTEM, "topic0")
    report = project.changed()
    assert report.blocking == ["topic0"]
    assert not report.warns("grew")


def test_a_deleted_prompt_does_not_hand_its_cases_to_the_other(project, server):
    project.write("prompt/model.yaml", {"model": "bot", "base_url": server.url})
    project.write("prompt/kept/v1/system.md", "Be helpful.")
    project.write_all({f"tests/fixtures/{name}/a.yaml": case(name) for name in ("kept", "gone")})
    ran = project.run("check")
    assert ran.code == 1
    assert ran.says("no prompt owns tests/fixtures/gone/a.yaml")


def test_blame_is_not_advised_when_only_the_reply_changed(shop, server):
    shop.run("record")
    server.answer = "Drifted."
    shop.save().run("record", "--refresh")
    ran = shop.run("check")
    assert ran.says("REGRESSED")
    assert ran.says("`known_failure`")
    assert not ran.says("blame")


def test_an_unconfirmed_failure_is_told_with_the_missing_reply(shop):
    shop.check()  # one sample of each case, where a live `record` would store five
    shop.run("record", "--offline")
    shop.save().write(CASES, [case("refunds", checks=[{"contains": "5-7"}])])
    ran = shop.run("check", "--offline")
    assert ran.code == 3
    assert ran.says('missing "5-7"; confirming that needs the missing replies')


@pytest.mark.parametrize("staged", ["IGNORE refunds", "{{typo}}"])
def test_a_repair_that_was_not_staged_is_pointed_out(shop, staged):
    shop.save().write(SYSTEM, staged)
    shop.git("add", SYSTEM)
    assert not shop.run("check", "--staged").says("unstaged")
    shop.write(SYSTEM, "Repaired.")
    assert shop.run("check", "--staged").says(f"not the unstaged edits in {SYSTEM}")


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

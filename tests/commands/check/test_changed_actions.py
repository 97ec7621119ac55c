"""The warning on a tool that is called more or less often, and `times`."""

import itertools

import pytest

from tests.support.project import CASES, SYSTEM, case
from tests.support.server import chat, tool_call

GAINED = "prompt/v1 gained a call of `refund` in late (2 calls, was 0), which no check there"


def agent(call):
    """Refunds a late order once for each REFUND in the prompt."""
    done = sum(message["role"] == "tool" for message in call.messages)
    wanted = call.system.count("REFUND") * (call.messages[1]["content"] == "late")
    return tool_call("refund", {"order": done}) if done < wanted else chat("late or lost")


def late(*checks):
    results = [{"name": "refund", "result": "done"}]
    return case("late", checks=[{"contains": "late"}, *checks], tool_results=results)


@pytest.fixture
def shop(project, server):
    server.answer = agent
    project.set_up(server, [late(), case("lost")])
    tool = {"name": "refund", "description": "Pays back.", "parameters": {"type": "object"}}
    project.write("prompt/v1/tools.json", [{"type": "function", "function": tool}])
    assert project.run("record").code == 0
    project.save().run("install")
    return project


def test_a_gained_call_is_named_once_and_replays_and_so_is_its_loss(shop):
    shop.write(SYSTEM, "REFUND REFUND")
    ran = shop.commit()
    assert ran.code == 0 and ran.says(GAINED)
    clone = shop.clone("ci")
    for name in ("text", "markdown", "junit", "html", "github"):
        ran = clone.run("check", "--offline", "--base", "HEAD~", "--format", name)
        assert ran.code == 0 and ran.says("in late (2 calls, was 0)"), name
    shop.write(SYSTEM, "REFUND REFUND now")
    assert not shop.commit().says("`refund`")
    report = shop.clone("later").check("--offline", "--base", "HEAD~2")
    assert report.code == 0 and "may have gained a call of `refund`" in report["notes"][0]
    shop.write(SYSTEM, "REFUND")
    assert shop.commit().says("lost a call of `refund` in late (1 call, was 2)")


def test_a_gained_call_is_named_though_the_base_was_never_run(shop):
    shop.write(SYSTEM, "Be kind.")
    shop.git("commit", "-am", "Reword", "--no-verify")
    shop.write(SYSTEM, "REFUND REFUND")
    assert shop.run("check").says(GAINED)


def test_a_call_that_comes_and_goes_is_noise(shop, server):
    turn = itertools.count()

    def moody(call):
        is_moved = call.user == "late" and next(turn) % 3 == 0
        return tool_call("refund", {}) if is_moved else chat("late or lost")

    server.answer = moody
    shop.write(SYSTEM, "Be kind.")
    ran = shop.commit()
    assert ran.code == 0 and not ran.says("refund")
    report = shop.clone("ci").check("--offline", "--base", "HEAD~")
    assert (report["warnings"], report["notes"]) == ([], [])


@pytest.mark.parametrize(
    ("times", "reason"),
    [
        ({"min": 0, "max": 2}, None),
        ({"max": 1}, "expected 1 call of refund, found refund("),
        ({"min": 3}, "expected at least 3 calls of refund"),
    ],
)
def test_times_bounds_the_calls_and_a_mentioned_tool_is_no_news(shop, times, reason):
    shop.write(CASES, [late({"tool_call": {"name": "refund", "times": times}})])
    shop.save().write(SYSTEM, "REFUND REFUND")
    report = shop.check()
    assert not report.warns("`refund`")
    reasons = report.case("late")["reasons"]
    assert any(reason in each for each in reasons) if reason else not reasons


@pytest.mark.parametrize(
    ("times", "count"), [({"max": 1}, 0), ({"max": 3}, 1), ({"min": 0, "max": 2}, 1)]
)
def test_wider_times_are_a_weakening(shop, times, count):
    shop.write(SYSTEM, "REFUND")
    shop.write(CASES, [late({"tool_call": {"name": "refund", "times": {"max": 2}}})])
    shop.save().write(CASES, [late({"tool_call": {"name": "refund", "times": times}})])
    assert len(shop.check()["weakenings"]) == count


@pytest.mark.parametrize(
    ("times", "said"), [({"min": 2, "max": 1}, "is above `max`"), ({"min": 0}, "has no bound")]
)
def test_times_that_mean_nothing_are_found_by_lint(shop, times, said):
    shop.write(CASES, [late({"tool_call": {"name": "refund", "times": times}})])
    assert shop.run("lint").says(said)


@pytest.mark.parametrize(
    ("checks", "warns"),
    [
        ([{"tool_call": "refund"}], True),
        ([{"tool_call": "refund"}, {"tool_order": ["refund"]}], True),
        ([{"tool_call": {"name": "refund", "arguments": {"order": 0}, "times": {"max": 1}}}], True),
        ([{"tool_call": {"name": "refund", "arguments": {"order": n}}} for n in (0, 1)], False),
    ],
)
def test_a_demand_for_one_call_does_not_cover_a_second(shop, checks, warns):
    shop.write(SYSTEM, "REFUND")
    shop.write(CASES, [late(*checks)])
    shop.run("record")
    shop.save().write(SYSTEM, "REFUND REFUND")
    report = shop.check()
    assert report.code == 0
    assert report.warns("gained a call of `refund` in late (2 calls, was 1)") == warns


def paying(amounts):
    """Refunds a late order once, by the next of the amounts that the prompt leads to."""

    def answer(call):
        if call.user != "late":
            return chat("late or lost")
        return tool_call("refund", {"amount": next(amounts[call.system]), "why": call.system})

    return answer


@pytest.mark.parametrize(
    ("before", "now", "checks", "warns"),
    [
        ([10], [100], [], True),
        ([10], [100], [{"tool_call": "refund"}], True),
        ([10], [10], [], False),
        ([10, 20], [100], [], False),
        ([10], [100, 10], [], False),
    ],
)
def test_a_changed_argument_is_named_if_the_base_was_steady(
    shop, server, before, now, checks, warns
):
    server.answer = paying({"Be fair.": itertools.cycle(before), "Be kind.": itertools.cycle(now)})
    shop.write_all({SYSTEM: "Be fair.", CASES: [late(*checks)]})
    shop.save()
    shop.run("record")
    shop.save().write(SYSTEM, "Be kind.")
    report = shop.check()
    assert (report.code, report.warns("`refund`")) == (0, warns)
    assert report.warns("changed a call of `refund` in late (amount: 100, was 10),") == warns


def test_an_id_that_a_tool_gave_counts(shop, server):
    def answer(call):
        order = "A-2" if "kind" in call.system else "A-1"
        return tool_call("refund", {"order_id": order}) if call.user == "late" else chat("late")

    server.answer = lambda call: chat("late") if call.messages[2:] else answer(call)
    results = [{"name": "refund", "result": {"open": ["A-1", "A-2"]}}]
    shop.write_all({SYSTEM: "Be fair.", CASES: [case("late", tool_results=results)]})
    shop.run("record")
    shop.save().write(SYSTEM, "Be kind.")
    assert shop.check().warns("(order_id: A-2, was A-1)")

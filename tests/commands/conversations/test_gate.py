"""What works for one reply works for a conversation."""

import pytest

from tests.support.agent import RESULTS, agent, and_eight, helpdesk, where
from tests.support.project import CASES, RECORDINGS, SYSTEM
from tests.support.recordings import STEADINESS_SAMPLES


@pytest.fixture
def recorded(project, server):
    helpdesk(project, server, where(then=and_eight()))
    assert project.run("record").code == 0
    assert len(server.take()) == 4 * STEADINESS_SAMPLES
    return project.save()


def test_a_clone_replays_every_step(recorded, no_sockets):
    clone = recorded.clone("clone")
    no_sockets()
    assert clone.check("--offline").by_id("outcome") == {"where": "pass"}


def test_a_missing_step_is_an_error(recorded):
    lines = recorded.read(RECORDINGS).splitlines(keepends=True)
    recorded.write(RECORDINGS, "".join(each for each in lines if "no such order" not in each))
    assert recorded.save().clone("clone").check("--offline").code == 3


@pytest.mark.parametrize(
    ("edit", "calls"),
    [
        ({"tool_results": [{"name": "track", "result": "lost"}]}, 3),
        ({"then": [{"input": "Hm?", "checks": [{"contains": "no such order"}]}]}, 1),
        ({"then": and_eight({"contains": "absent"})}, 0),
        ({"max_steps": 1}, 0),
    ],
)
def test_an_edit_after_the_first_request_reruns_the_case(recorded, server, edit, calls):
    case = where(then=and_eight(), samples=1)
    recorded.write(CASES, [case])
    recorded.save().write(CASES, [case | edit])
    assert recorded.changed().blocking == ["where"]
    assert len(server.calls) == calls


def test_the_hook_records_new_steps_and_drops_the_old(recorded):
    recorded.run("install")
    recorded.write(CASES, [where(then=[{"input": "Hm?", "checks": [{"contains": "Which"}]}])])
    ran = recorded.commit()
    assert ran.code == 0 and ran.says("were added to the commit")
    assert "Which order" in recorded.read(RECORDINGS)
    assert "no such order" not in recorded.read(RECORDINGS)


def test_a_regression_in_a_later_turn_is_appealed_and_blamed(recorded):
    recorded.write(SYSTEM, "Be kind.\n\nBe helpful.\n\nVAGUE\n")
    case = recorded.changed().case("where")
    assert (case["change"], case["passes"]) == ("regressed", 0)
    assert case["base_passes"] == case["base_samples"] > 1
    ran = recorded.run("blame")
    assert ran.says("changes broke where") and ran.says("system.md:5 + VAGUE")


def test_bad_luck_in_a_later_turn_is_lifted_and_replays(recorded, server):
    slips = ["Who knows."]
    server.answer = lambda call: slips.pop() if slips and len(call.messages) == 8 else agent(call)
    recorded.append(SYSTEM, "Be kind.\n")
    assert recorded.run("record").code == 0
    report = recorded.save().clone("clone").check("--offline")
    assert (report.code, report.case("where")["flaky"]) == (0, True)


def test_a_refresh_forgets_the_later_steps_of_later_samples(recorded, server):
    recorded.check("--samples", STEADINESS_SAMPLES + 1)
    recorded.run("record", "--refresh")
    server.take()
    recorded.check("--samples", STEADINESS_SAMPLES + 1)
    assert len(server.calls) == 4


def test_the_budget_foresees_turns_and_stops_steps(project, server):
    helpdesk(project, server, where(then=and_eight()))
    assert project.check("--dry-run")["plan"]["calls"] == 2
    assert (project.check("--max-calls", 1).code, server.calls) == (3, [])
    assert project.check("--max-calls", 3).code == 3 and len(server.calls) == 3


def test_a_budget_that_just_fits_is_enough(project, server):
    rubric = {"rubric": "Is kind"}
    judge = {"model": "judge", "base_url": server.url}
    helpdesk(project, server, where(checks=[rubric], then=and_eight(rubric)), judge=judge)
    assert project.check("--dry-run")["plan"]["calls"] == 4
    assert project.check("--max-calls", 6).code == 0


def test_accept_rewrites_a_later_turn(project, server):
    first = [{"equals": 'I see {"status": "shipped"}.'}]
    helpdesk(project, server, where(checks=first, then=and_eight({"equals": "Sorry."})))
    assert project.run("accept", "where", "--update").code == 0
    assert "Sorry." not in project.read(CASES) and project.check().code == 0


def test_same_as_base_holds_each_turn_to_its_own(project, server):
    same = {"same_as_base": "values"}
    helpdesk(project, server, where(checks=[same], then=and_eight(same))).run("record")
    project.save().write(SYSTEM, "VAGUE\n")
    (reason,) = project.changed().case("where")["reasons"]
    assert reason.startswith('turn 2: the reply is "Who knows."')


def test_try_grades_the_first_turn(recorded):
    (case,) = recorded.json("try", "where", "--reply", "It has shipped.")["cases"]
    assert [check["status"] for check in case["checks"]] == ["pass", "not run"]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"then": and_eight({"regex": "("})}, "check-invalid error"),
        ({"then": and_eight({"rubric": "Is kind"})}, "judge-missing error"),
        ({"then": and_eight({"contains": "{{absent}}"})}, "missing-variable error"),
        ({"then": and_eight({"tool_order": ["track", "refnd"]})}, "tool-invalid error"),
        ({"then": [{"checks": [{"contains": "a"}]}]}, "missing-key error"),
        ({"checks": [], "then": [{"input": "Hm?"}]}, "check-vacuous error"),
        ({"checks": [{"tool_order": []}]}, "check-vacuous error"),
        ({"checks": [{"no_tool_call": []}]}, "check-vacuous error"),
        ({"checks": [{"no_tool_call": "refnd"}]}, "tool-invalid warning"),
        ({"tool_results": [{"name": "trak", "result": 1}]}, "tool-invalid warning"),
        ({"tool_results": [{"name": "track"}]}, "missing-key error"),
        ({"max_steps": 0}, "wrong-type error"),
        (
            {"then": and_eight({"no_tool_call": "track"}, {"tool_order": ["track"]})},
            "contradictory-checks error",
        ),
        ({"checks": [{"no_tool_call": "refund"}, {"tool_call": "track"}]}, ""),
        ({"checks": [{"tool_call": "track"}], "then": and_eight("no_tool_call")}, ""),
    ],
)
def test_lint(project, server, fields, expected):
    found = helpdesk(project, server, where(**fields)).json("lint")["lint"]
    assert ", ".join(f"{each['rule']} {each['level']}" for each in found) == expected


def test_cases_that_differ_in_their_results_are_no_duplicates(project, server):
    helpdesk(project, server, where(), where(id="other", tool_results=RESULTS[:1]))
    assert project.json("lint").findings == []

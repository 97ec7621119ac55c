"""`check --model` where a model cannot be asked, or the budget is short."""

import os

import pytest

from tests.support.cases import low
from tests.support.models import asked, column, failing, models, on, recorded
from tests.support.server import Server, failure


@pytest.mark.parametrize("status", [400, 404, 410])
def test_a_retired_model_is_the_base_through_its_recordings(shop, server, status):
    clone = recorded(shop, server).clone("fresh")
    server.answer = models(bot=failure(status, "retired"), new=failing("refunds"))
    report = clone.check("--model", "new")
    assert (report.code, report["errors"]) == (1, [])
    assert report.case("refunds")["reasons"][-1] == "passed 5 of 5 before, 0 of 6 now"
    assert any("bot could not be asked" in note and "retired" in note for note in report["notes"])
    assert column(report, "bot")["accuracy"] == 1


def test_a_noisy_candidate_has_its_appeal_though_the_base_is_gone(shop, server):
    shop.write("prompt/v1/model.yaml", "seed: 0")
    recorded(shop, server)
    server.answer = models(
        new=lambda call: failing("refunds")(call) if call.body["seed"] < 3 else call.user
    )
    report = shop.check("--model", "new")
    assert (report.code, report.case("refunds")["flaky"]) == (0, True)


def test_a_model_past_its_shutdown_date_needs_no_key(shop, server):
    os.environ["OPENAI_BASE_URL"] = server.url
    shop.write("prompt/model.yaml", "model: gpt-4-32k")
    recorded(shop, server)
    del os.environ["OPENAI_BASE_URL"]
    ran = shop.run("check", "--model", "new", "--base-url", server.url)
    assert ran.code == 0
    assert ran.says("its stored replies are the base: it was shut down on 2025-06-06")
    assert ran.says("score 3/3 -> 3/3")


def test_failures_with_nothing_to_compare_them_with_are_no_pass(project, server):
    server.answer = models(new=failing("t0", "t1", "t2"), perfect=failing())
    report = project.set_up(server, low(10)).check("--model", "new")
    assert report.code == 3
    assert "whether that is over `max_score_drop`" in report["errors"][0]
    assert report.warns("bot has no outcome for 10 cases")
    assert column(report, "bot")["accuracy"] is None
    assert column(report, "new")["regressed"] is None
    assert project.check("--model", "perfect").code == 0


def test_one_case_that_the_present_model_rejects_costs_no_other_its_base(shop, server):
    server.answer = models(
        bot=lambda call: failure(400, "too long") if call.user == "refunds" else call.user,
        new=failing(),
    )
    report = shop.check("--model", "new", "--concurrency", "1")
    assert on(report, "new", "base_outcome") == {
        "refunds": None,
        "shipping": "pass",
        "returns": "pass",
    }


def test_a_candidate_that_is_not_set_up_leaves_the_others_to_finish(shop):
    report = shop.check("--model", "keyless", "--provider", "azure", "--model", "good")
    assert [each["result"] for each in report["models"]] == [None, "error", "passed"]
    assert report["errors"][0].startswith("on keyless, AZURE_OPENAI_ENDPOINT is not set")


def test_candidates_that_fail_leave_the_others_to_finish(shop, server):
    server.answer = models(bot=failing(), locked=failure(401), good=failing())
    flags = "--model typo --model locked --model good --concurrency 1"
    report = shop.check(*flags.split())
    assert [each["result"] for each in report["models"]] == [None, "error", "error", "passed"]
    assert (report.code, len(server.take())) == (3, 3 + 1 + 1 + 3)
    assert column(report, "typo")["accuracy"] is None


def test_the_present_model_is_not_paid_for_when_no_candidate_can_be_asked(shop, server):
    assert shop.check("--model", "new", "--provider", "azure").code == 3
    assert server.calls == []


def test_a_model_that_has_a_maker_of_its_own_is_not_sent_there_unasked(shop, server):
    server.answer = models(bot=failing())
    assert shop.run("check", "--model", "claude-x").says("Try `--provider anthropic`")


def test_each_key_goes_to_its_own_host(shop, server):
    os.environ |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "present-key"}
    shop.write("prompt/model.yaml", "model: bot")
    with Server() as other:
        assert shop.check("--model", "new", "--base-url", other.url).code == 0
    assert {call.headers["authorization"] for call in server.calls} == {"Bearer present-key"}
    assert [call.headers.get("authorization") for call in other.calls] == [None] * 3


def test_the_budget_covers_all_models_before_any_call(shop, server):
    report = shop.check("--model", "a", "--model", "b", "--max-calls", "8")
    assert (report.code, server.calls) == (3, [])
    assert "at least 9 calls" in report["errors"][0]
    report = shop.check("--model", "a", "--max-cost", "1")
    assert (report.code, server.calls) == (3, [])


def test_an_appeal_takes_nothing_that_another_model_needs(shop, server):
    server.answer = models(bot=failing(), a=failing("refunds"), b=failing())
    report = shop.check("--model", "a", "--model", "b", "--max-calls", "12")
    assert [each["result"] for each in report["models"]] == [None, "blocked", "passed"]
    assert len(server.calls) <= 12


def test_a_dry_run_prices_each_model(shop, server):
    shop.write("promptreg.yaml", {"prices": {"a": {"input": 1, "output": 2}}})
    flags = "--model a --setting top_p=1 --model b --provider azure --dry-run --samples 2"
    report = recorded(shop, server).check(*flags.split())
    plans = [each["plan"] for each in report["models"]]
    assert [plan["calls"] for plan in plans] == [0, 6, 6]
    assert plans[1]["most_cost"] > 0 and plans[2]["most_cost"] is None
    assert (report.code, report["plan"]["calls"], server.calls) == (0, 12, [])
    assert report.warns("AZURE_OPENAI_ENDPOINT is not set")
    assert [each["result"] for each in report["models"]] == [None] * 3


def test_offline_replays_an_earlier_comparison_and_nothing_else(shop, server):
    server.answer = models(bot=failing(), new=failing("refunds"))
    ran = recorded(shop, server).run("check", "--model", "new", "--offline")
    assert (ran.code, asked(server)) == (3, set())
    assert ran.says("Run once where it can be reached") and not ran.says("promptreg record")
    live = shop.check("--model", "new")
    server.take()
    replayed = shop.check("--model", "new", "--offline")
    assert (replayed["models"], replayed["cases"]) == (live["models"], live["cases"])
    assert asked(server) == set()

"""Tokens, prices, and the limits on calls and cost."""

import os

import pytest
from genai_prices import Usage, calc_price

from tests.support.cases import many
from tests.support.project import SYSTEM


def priced(project, server, count, **config):
    os.environ["OPENAI_BASE_URL"] = server.url
    project.set_up(server, many(count), **config).write(
        "prompt/model.yaml", {"model": "gpt-4o-mini"}
    )
    return project


def test_tokens_and_cost_are_reported(project, server):
    summary = priced(project, server, 2).check()["summary"]
    assert summary["input_tokens"] == 2000
    assert summary["output_tokens"] == 200
    listed = calc_price(Usage(input_tokens=1000, output_tokens=100), "gpt-4o-mini").total_price
    assert listed > 0 and summary["cost_usd"] == pytest.approx(2 * float(listed))


def test_unknown_price_is_unknown_and_cannot_be_capped(shop, server):
    assert "price of bot is unknown" in shop.check("--max-cost", 5)["errors"][0]
    assert not server.calls
    assert shop.run("check", "--dry-run").says("estimated cost unknown")
    assert shop.check()["summary"]["cost_usd"] is None
    shop.write_all(
        {SYSTEM: "New.", "promptreg.yaml": {"prices": {"bot": {"input": 1, "output": 10}}}}
    )
    assert shop.check("--max-cost", 5)["summary"]["cost_usd"] == pytest.approx(0.006)


def test_dry_run_counts_the_judge_and_makes_no_call(project, server):
    priced(project, server, 0, judge={"model": "gpt-4o"})
    project.write("tests/fixtures/cases.yaml", many(3, checks=[{"rubric": "Kind."}]))
    report = project.check("--dry-run")
    assert report.code == 0
    assert report["plan"]["calls"] == 6
    assert 0 < report["plan"]["least_cost"] < report["plan"]["most_cost"]
    assert (
        project.check("--max-calls", 5).code
        == project.check("--dry-run", "--max-calls", 5).code
        == 3
    )
    assert not server.calls


def test_limits_refuse_before_the_first_call(project, server):
    priced(project, server, 5, max_calls=4)
    assert "needs at least 5 calls" in project.check()["errors"][0]
    assert "needs at least" in project.check("--max-calls", 9, "--max-cost", "1e-9")["errors"][0]
    assert not server.calls


def test_limits_stop_a_run_that_reaches_them(project, server):
    report = priced(project, server, 10, concurrency=1, max_cost=0.0005).check()
    assert report.code == 3
    assert len(server.take()) == 3
    assert report["summary"]["passed"] == 3
    project.write_all({SYSTEM: "IGNORE t0", "promptreg.yaml": {"max_calls": 11}})
    assert project.check().case("t0")["outcome"] == "error"
    assert len(server.calls) == 10

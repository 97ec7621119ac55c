"""`check --model`: tokens, cost and latency, and the table in each format."""

import json
import re
from xml.etree import ElementTree

import jsonschema
import pytest

from tests.support.models import asked, column, failing, models, recorded
from tests.support.project import ROOT
from tests.support.server import chat

BOTH = ("check", "--model", "good", "--model", "bad")


def row(ran, label):
    (line,) = (line for line in ran.stdout.splitlines() if line.startswith(label + "  "))
    return re.split(r"  +", line)[1:]


@pytest.fixture
def priced(shop, server):
    server.answer = models(bot=failing(), good=failing(), bad=failing("refunds"))
    price = {"input": 2, "output": 10}
    shop.write("promptreg.yaml", {"prices": {"bot": price, "bad": price}})
    return recorded(shop, server)


def test_usage_is_of_first_samples_and_a_missing_price_is_unknown(priced):
    ran = priced.run(*BOTH)
    assert row(ran, "model") == ["bot (present)", "good", "bad"]
    assert row(ran, "accuracy") == ["100.0% (3/3)", "100.0% (3/3)", "66.7% (2/3)"]
    assert row(ran, "tokens out, a case") == ["100"] * 3
    assert row(ran, "cost, 1,000 cases") == ["$3.00", "unknown", "$3.00"]
    assert all(re.fullmatch(r"[\d.]+ m?s", cell) for cell in row(ran, "latency, median"))


def test_recordings_alone_have_no_usage_until_a_refresh(priced, server):
    clone = priced.clone("fresh")
    ran = clone.run("check", "--model", "good")
    for label in ("tokens in, a case", "cost, 1,000 cases", "latency, p95"):
        assert row(ran, label)[0] == "unknown"
    assert row(ran, "cases measured") == ["0 of 3", "3 of 3"]
    assert asked(server) == {"good"}
    report = clone.check("--model", "good", "--refresh")
    assert column(report, "bot")["usage"]["mean_cost_usd"] == 0.003
    assert asked(server) == {"bot", "good"}
    assert clone.git("status", "--porcelain") == ""


def test_a_refresh_falls_back_on_the_recordings_of_a_model_that_is_gone(priced, server):
    server.answer = models(good=failing())
    report = priced.check("--model", "good", "--refresh")
    assert (report.code, column(report, "bot")["passed"]) == (0, 3)


def test_a_server_that_counts_no_tokens_still_has_a_latency(priced, server):
    uncounted = chat("refunds shipping returns")
    del uncounted.body["usage"]
    server.answer = uncounted
    usage = column(priced.check("--model", "bad"), "bad")["usage"]
    assert (usage["mean_input_tokens"], usage["mean_cost_usd"]) == (None, None)
    assert 0 < usage["median_seconds"] <= usage["p95_seconds"]


def test_json_fits_its_schema(priced):
    schema = json.loads((ROOT / "schemas/report.json").read_text())
    jsonschema.validate(dict(priced.json(*BOTH)), schema)
    jsonschema.validate(dict(priced.json(*BOTH, "--model", "other", "--dry-run")), schema)


def test_junit_has_a_suite_for_each_model_and_one_that_compares_them(priced):
    suites = ElementTree.fromstring(priced.run(*BOTH, "--format", "junit").stdout)
    assert [(each.get("name"), each.get("tests"), each.get("failures")) for each in suites] == [
        ("prompt/v1 on good", "3", "0"),
        ("prompt/v1 on bad", "3", "1"),
        ("models", "3", "1"),
    ]
    assert "cost, 1,000 cases: $3.00" in suites.find("*/testcase[@name='bad']/failure").text


@pytest.mark.parametrize(
    ("name", "table", "case"),
    [
        ("markdown", "| regressed |  | 0 | 1 |", "`refunds` in `prompt/v1 on bad`"),
        ("github", "model: bad%0Averdict: blocked", "title=refunds regressed on bad"),
        ("html", ">66.7% (2/3)</td>", 'data-model="bad" data-change="regressed"'),
    ],
)
def test_the_other_formats_show_the_table_and_whose_case_it_is(priced, name, table, case):
    output = priced.run(*BOTH, "--format", name).stdout
    assert table in output and case in output


@pytest.mark.parametrize("name", ["markdown", "html", "junit"])
def test_a_models_name_stays_text(shop, name):
    output = shop.run("check", "--model", "<b>x|\x1b[31m", "--format", name).stdout
    assert "[31m" in output.replace("&#91;", "[")
    assert "<b>" not in output and "\x1b" not in output

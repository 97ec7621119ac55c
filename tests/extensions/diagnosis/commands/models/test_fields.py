"""`check --model`: accuracy by field, side by side."""

import json

import pytest

from tests.support.models import column, models, recorded
from tests.support.receipts import extractor, receipts, shares, spoil


def careless(call):
    return json.dumps(json.loads(extractor(call)) | ({"total": 0} if call.user < "3" else {}))


@pytest.fixture
def suite(project, server):
    server.answer = models(bot=extractor, twin=extractor, new=careless)
    project.set_up(server, receipts(), max_score_drop=1, min_accuracy={"total": 0.8})
    return recorded(spoil(project, "total 0"), server)


def test_the_table_has_a_row_for_each_field(suite):
    ran = suite.run("check", "--model", "twin", "--model", "new")
    assert ran.says("field total 90.0% (9/10) 90.0% (9/10) 70.0% (7/10)"), ran.output
    assert ran.says("Blocked: on new, prompt/v1 has `total` right in 7 of 10")
    assert suite.git("status", "--porcelain", "--ignored") == ""


def test_json_has_the_present_model_as_each_fields_base(suite):
    report = suite.check("--model", "new")
    assert shares(report) == {"vendor": (1, 1), "total": (0.9, 0.7), "kind": (1, 1)}
    assert {each["model"] for each in report["fields"]} == {"new"}
    assert [each["target"] for each in column(report, "bot")["fields"]] == [1, 0.9, 1]


def test_a_model_that_does_not_answer_has_no_accuracy(suite):
    ran = suite.run("check", "--model", "absent")
    assert ran.code == 3 and ran.says("field total 90.0% (9/10) unknown"), ran.output

"""Which cases a change runs, and what that costs."""

import json

from tests.support.project import CASES, RECORDINGS, SYSTEM, case

THREE = [case("refunds"), case("shipping"), case("returns")]


def test_edited_check_is_judged_with_no_call(settled, server):
    settled.write(CASES, [case("refunds", checks=[{"contains": "about"}]), *THREE[1:]])
    assert settled.commit().says("1 case, 0 calls")
    assert not server.take()


def test_new_case_costs_one_call(settled, server):
    settled.write("tests/fixtures/more.yaml", [case("prices")])
    assert settled.commit().says("1 case, 1 call, 1 new")
    assert [call.user for call in server.take()] == ["prices"]


def test_reindented_schema_and_reordered_settings_cost_nothing(project, server):
    server.answer = '{"a": 1}'
    schema = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "string"}}}
    project.set_up(server, [{"id": "a", "input": "x"}])
    project.write("prompt/v1/schema.json", schema)
    project.write("prompt/v1/model.yaml", "structured_output: schema\ntemperature: 0\n")
    project.changed()
    project.save().write("prompt/v1/schema.json", json.dumps(schema))
    project.write("prompt/v1/model.yaml", "temperature: 0.0\nstructured_output: schema\n")
    assert project.changed()["cases"] == []
    assert len(server.take()) == 1
    schema["properties"] = dict(reversed(schema["properties"].items()))
    project.write("prompt/v1/schema.json", schema)
    assert project.changed()["summary"]["calls"] == 1


def test_edited_recording_reruns_its_case(shop):
    shop.run("record")
    shop.save().write(RECORDINGS, shop.read(RECORDINGS).replace("About refunds", "Nope"))
    report = shop.changed()
    assert list(report.by_id("id")) == ["refunds"]
    assert report.case("refunds")["flaky"]


def test_identical_requests_are_sent_once(project, server):
    project.set_up(
        server, [case("refunds"), case("refunds", id="twin", checks=[{"contains": "About"}])]
    )
    assert project.check().code == 0
    assert len(server.calls) == 1


def test_policy_change_runs_every_case(project, server):
    project.set_up(server, [case("refunds", severity="low"), case("shipping")])
    project.write(SYSTEM, "IGNORE refunds")
    project.save().write("promptreg.yaml", {"must_pass": ["critical", "low"]})
    assert project.changed().blocking == ["refunds"]


def test_lint_warnings_about_untouched_files_stay_out_of_a_commit(settled):
    settled.write("tests/fixtures/old.yaml", [case("prices", vars={"spare": 1})])
    assert settled.commit().says("unused-variable")
    settled.write("tests/fixtures/new.yaml", [case("colours")])
    assert not settled.commit().says("unused-variable")


def test_quoting_an_expected_amount_reruns_its_case(project, server):
    server.answer = '{"total": 104.5}'
    project.set_up(server, "input: Hi\nchecks: [equals: {total: 104.50}]")
    assert project.changed().code == 0
    project.save().write(CASES, project.read(CASES).replace("104.50", "'104.50'"))
    assert list(project.changed().by_id("outcome").values()) == ["fail"]

"""What an application's tools send is compared with the base's, and checks can read it."""

import pytest

from tests.support.apps import APP_CASES
from tests.support.project import case
from tests.support.server import Response
from tests.support.web import Scripted, Service

REAL = "real-Zq81xKp3Lm90Tt"
REFUND = 'fetch("https://tool.test/v1/orders/7/refund", {"amount": 10, "key": "KEY"})'
NAME = "`POST https://tool.test/v1/orders/*/refund`"


@pytest.fixture
def app(project, server):
    with Service() as service:
        app = Scripted(project, server, service)
        yield app.does("reply = ask(input)", REFUND, "return reply", hosts=["tool.test"])


def about_calls(report):
    return [each for each in report["warnings"] if " a call of " in each]


def test_a_wrong_amount_is_named_with_no_call_and_no_secret(app, project, server):
    app.accept().edit('10, "key": "KEY"', f'1000, "key": "{REAL}"')
    report = app.changed()
    (warning,) = about_calls(report)
    assert f"changed a call of {NAME} in refunds (amount: 1000, was 10" in warning
    assert (report.code, server.calls, REAL in warning) == (0, [], False)
    app.accept()
    assert project.clone("ci").check("--offline", "--allow-code", "--base", "HEAD~").warns(warning)


def test_another_path_is_a_gain_and_a_loss_and_a_read_is_neither(app):
    app.accept().edit(REFUND, REFUND.replace("refund", "cancel") + '; fetch("https://tool.test/")')
    gained, lost = about_calls(app.changed())
    assert "gained a call of `POST https://tool.test/v1/orders/*/cancel`" in gained
    assert f"lost a call of {NAME} in refunds (0 calls, was 1)" in lost


def test_what_a_model_rewords_or_a_mask_hides_is_no_news(app, server):
    server.answer = lambda call: f"{call.user} in {len(call.user)} days"
    body = '{"said": reply, "trace": "req-" + os.urandom(2).hex(), "ref": str(hash(reply))}'
    post = f'fetch("https://tool.test/notes", {body})'
    app.does("reply = ask(input)", post, "return reply", hosts=["tool.test"], mask=[r"req-\w{4}"])
    app.accept().edit("ask(input)", 'ask(input + ", please")')
    report = app.changed()
    assert (report.code, report["notes"], len(server.calls)) == (0, [], 1)
    assert about_calls(report) == []


def test_tool_checks_read_a_request(app, project):
    pinned = {"tool_call": {"name": "POST /orders/*/refund", "arguments": {"amount": 10}}}
    others = [{"no_tool_call": "DELETE /orders/*"}, {"no_tool_call": True}]
    project.write(APP_CASES, [case("refunds", checks=[pinned, *others], samples=1)])
    app.accept().edit('"amount": 10', '"amount": 1000')
    report = app.changed()
    assert report.code == 1 and '{"amount": 1000' in report.case("refunds")["reasons"][0]
    project.write(
        APP_CASES, [case("refunds", checks=[{"no_tool_call": "POST /refund"}], samples=1)]
    )
    assert app.check().code == 1


def test_a_403_is_recorded_for_a_case_that_expects_it(app, project, monkeypatch):
    app.service.answer = Response(b"not yours", 403)
    asked = 'fetch("https://tool.test/orders/8", authorization="Bearer " + os.environ["SHOP_KEY"])'
    app.does(f"return ask(input + {asked})", env={"SHOP_KEY": "dummy"})
    monkeypatch.setenv("SHOP_KEY", REAL)
    assert "`tags: [403]`" in app.check()["errors"][0]
    project.write(APP_CASES, [case("refunds", tags=[403])])
    monkeypatch.delenv("SHOP_KEY")
    assert "a value from `env`" in app.check()["errors"][0]
    monkeypatch.setenv("SHOP_KEY", REAL)
    app.accept().service.take()
    monkeypatch.delenv("SHOP_KEY")
    report = project.clone("ci").check("--offline", "--allow-code")
    assert (report.code, app.service.calls) == (0, [])
    assert "403 not yours" in report.case("refunds")["reply"]


@pytest.mark.parametrize(("headers", "code"), [({}, 0), ({"Retry-After": "60"}, 3)])
def test_a_403_to_a_user_whom_the_case_names_is_recorded_unless_it_passes(app, headers, code):
    app.service.answer = Response(b"not yours", 403, headers=headers)
    app.does('return ask(input + fetch("https://tool.test/", authorization="Bearer " + input))')
    assert app.check().code == code


def test_a_name_that_no_request_can_have_is_a_finding(app, project):
    names = ("delete /orders/7", "/orders", "POST /orders?all=1", "DELETE /orders/*")
    cases = [case(f"c{n}", checks=[{"no_tool_call": each}]) for n, each in enumerate(names)]
    project.write(APP_CASES, cases)
    assert project.run("lint").output.count("no request is named") == 3


def test_a_misspelt_tool_in_a_later_turn_and_an_unused_history_are_named(app, project):
    then = [{"input": "More", "checks": [{"no_tool_call": "refnd"}]}]
    told = case("refunds", history=[{"role": "user", "content": "I am Ann."}])
    project.write(APP_CASES, [told, case("returns", then=then)])
    tools = '[{"type": "function", "function": {"name": "refund"}}]'
    app.does(f'return chat([{{"role": "user", "content": input}}], tools={tools})["content"]')
    app.edit("def answer(input)", "def answer(input, history)")
    report = app.check()
    assert report.warns("Did you mean `refund`?")
    project.write(APP_CASES, [told])
    assert app.check().warns("nothing of the earlier turns of refunds")


def test_each_sample_asks_the_model_though_a_cache_follows_an_embedding(app, project, server):
    vector = Response({"data": [{"index": 0, "embedding": [1.0]}]})
    server.answer = lambda call: vector if "embeddings" in call.path else "About refunds."
    embeds = 'fetch(os.environ["OPENAI_BASE_URL"] + "/embeddings", {"model": "e", "input": input})'
    app.does(embeds, "return ask(input)").edit(
        "def ask(", "@__import__('functools').cache\ndef ask("
    )
    project.write(
        APP_CASES, [case("refunds"), case("again", input="refunds", checks=[{"regex": "."}])]
    )
    app.declare({"concurrency": 1})
    report = app.check()
    assert [len(each["steps"]) for each in report["cases"]] == [1, 1]


@pytest.fixture
def forbidden(app, project, monkeypatch):
    app.service.answer = Response(b"not yours", 403)
    asked = 'fetch("https://tool.test/orders/8", authorization="Bearer " + os.environ["SHOP_KEY"])'
    monkeypatch.setenv("SHOP_KEY", REAL)
    project.write(APP_CASES, [case("refunds", tags=[403])])
    return app.does(f"return ask(input + {asked})", env={"SHOP_KEY": "dummy"})


def test_a_403_serves_no_case_without_the_tag(forbidden, project):
    forbidden.accept()
    project.write(APP_CASES, [case("refunds", tags=[403]), case("returns")])
    report = forbidden.check()
    assert report.code == 3 and "`tags: [403]`" in report["errors"][0]


def test_the_cache_does_not_keep_the_403_of_a_wrong_key(forbidden):
    assert forbidden.check().code == 0
    forbidden.service.answer = Response(b"shipped")
    assert "shipped" in forbidden.check().case("refunds")["reply"]


def test_a_403_that_blames_the_key_is_not_recorded(forbidden):
    forbidden.service.answer = Response({"error": "The API key is invalid."}, 403)
    assert "Check its credentials" in forbidden.check()["errors"][0]


def test_a_header_and_a_query_beside_a_field_of_its_name_count(app):
    post = 'fetch("https://tool.test/pay?dry=1", {"dry": 1}, x_test_mode="on")'
    app.does("reply = ask(input)", post, "return reply", hosts=["tool.test"])
    app.accept().edit(
        'dry=1", {"dry": 1}, x_test_mode="on"', f'dry=0", {{"dry": 1}}, x_shop="{REAL}"'
    )
    assert app.changed().warns("(?dry: 0, was 1, header x-test-mode: nothing, was on)")


def test_a_forbidden_request_is_found_in_any_letter_case(app, project):
    checks = [{"no_tool_call": "POST /Orders/{id}/Refund/"}]
    project.write(APP_CASES, [case("refunds", checks=checks, samples=1)])
    assert "expected no call" in app.check().case("refunds")["reasons"][0]


def test_a_variable_of_env_that_is_sent_as_a_token_is_not_stored(app, project, monkeypatch):
    asked = 'fetch("https://tool.test/?token=" + os.environ["SHOP_PIN"])'
    app.does(f"return ask(input + {asked})", env={"SHOP_PIN": "dummy"})
    monkeypatch.setenv("SHOP_PIN", "hunter2pw")
    app.accept()
    assert "hunter2pw" not in project.git("show", "HEAD")
    monkeypatch.delenv("SHOP_PIN")
    assert project.clone("ci").check("--offline", "--allow-code").code == 0


def test_any_variable_that_is_sent_as_a_token_is_not_stored(app, project, monkeypatch):
    app.does('return ask(input + fetch("https://tool.test/?token=" + os.environ["SHOP_PIN"]))')
    monkeypatch.setenv("SHOP_PIN", "hunter2pw")
    app.accept()
    assert "hunter2pw" not in project.git("show", "HEAD")


def test_a_request_that_is_redirected_for_a_slash_counts_once(app, project):
    again = Response(b"", 307, headers={"Location": "https://tool.test/v1/orders/7/refund/"})
    app.service.answer = lambda call: Response(b"done") if call.path.endswith("/") else again
    follows = REFUND.replace("/refund", "/refund/")
    app.does("reply = ask(input)", REFUND, follows, "return reply", hosts=["tool.test"])
    once = {"tool_call": {"name": "POST /orders/*/refund", "times": {"max": 1}}}
    project.write(APP_CASES, [case("refunds", checks=[once], samples=1)])
    assert app.check().code == 0
    app.edit(follows, f"{follows}; {follows}")
    assert app.check().code == 1

"""`max_cost_increase`, and the warning without it."""

import itertools
import re
import sys

import pytest

from tests.support.apps import Helpdesk, agent_bot
from tests.support.project import CASES, RECORDINGS, SYSTEM, case
from tests.support.server import chat, shop_bot

LIMIT = {"max_cost_increase": 0.5}
PRICES = {"prices": {"bot": {"input": 1, "output": 10}}}
DOUBLED = "the cases of prompt/v1 take 100% more tokens, from 600 to 1,200"


def counted(answer, sent, received):
    response = chat(answer) if isinstance(answer, str) else answer
    response.body["usage"] = {"prompt_tokens": sent, "completion_tokens": received}
    return response


def metered(call):
    """Takes 100 tokens each way, but for an `IN 300` or `OUT 300` anywhere in the request."""
    said = dict(re.findall(r"(IN|OUT) (\d+)", f"{call.system} {call.user}"))
    return counted(shop_bot(call), int(said.get("IN", 100)), int(said.get("OUT", 100)))


def recorded(project, server, **config):
    server.answer = metered
    project.set_up(server, **config).run("record")
    project.save().run("install")
    server.take()
    return project


def test_a_longer_request_blocks_at_once_in_the_hook_in_a_replay_and_under_pytest(project, server):
    recorded(project, server, **LIMIT).write(SYSTEM, "IN 300")
    blocked = f"{DOUBLED}, over `max_cost_increase` (0.5)"
    ran = project.commit()
    assert ran.code == 1 and ran.says(blocked) and ran.says("raise `max_cost_increase`")
    assert len(server.take()) == 3
    ran = project.sh(f"{sys.executable} -m pytest --promptreg -p no:cacheprovider")
    assert ran.code == 1 and ran.says(blocked)
    project.run("record")
    clone = project.save().clone("ci")
    for name in ("text", "markdown", "junit", "html", "github"):
        ran = clone.run("check", "--offline", "--base", "HEAD~", "--format", name)
        assert ran.code == 1 and ran.says("more tokens, from 600 to 1,200"), name


@pytest.mark.parametrize(("config", "code"), [(LIMIT, 1), ({}, 0)])
def test_longer_replies_are_confirmed_and_that_replays(project, server, config, code):
    recorded(project, server, **config, **PRICES).write(SYSTEM, "OUT 200")
    said = "the cases of prompt/v1 cost 91% more, from $0.0033 to $0.0063"
    ran = project.commit()
    assert ran.code == code and ran.says(said)
    project.run("record")
    clone = project.save().clone("ci")
    base = "HEAD~" if code else "HEAD~2"
    for name in ("text", "junit"):
        ran = clone.run("check", "--offline", "--base", base, "--format", name)
        assert ran.code == code and ran.says(said)


@pytest.mark.parametrize("config", [LIMIT, {}])
def test_a_reply_that_is_sometimes_long_is_noise(project, server, config):
    recorded(project, server, **config).write(SYSTEM, "Be kind.")
    turn = itertools.count()
    server.answer = lambda call: counted(shop_bot(call), 100, 100 if next(turn) else 5000)
    ran = project.commit()
    assert ran.code == 0 and not ran.says("tokens")
    report = project.clone("ci").check("--offline", "--base", "HEAD~")
    assert (report.code, report["warnings"], report["notes"]) == (0, [], [])
    before = project.read(RECORDINGS)
    project.run("record")
    assert project.read(RECORDINGS) == before


@pytest.mark.parametrize("config", [LIMIT, {}])
@pytest.mark.parametrize(("sent", "is_over"), [(300, False), (500, True)])
def test_one_affected_case_is_weighed_against_all(project, server, config, sent, is_over):
    server.answer = metered
    cases = [case("refunds", input={"file": "long.txt"}), case("shipping"), case("returns")]
    project.set_up(server, cases, **config).write("tests/fixtures/long.txt", "refunds")
    project.run("record")
    project.save().write("tests/fixtures/long.txt", f"refunds IN {sent}")
    report = project.changed()
    assert report.code == (is_over and bool(config))
    assert any("67% more" in each for each in report["blocks"] + report["warnings"]) == is_over


def test_new_cases_and_a_rise_up_to_the_limit_do_not_block(project, server):
    recorded(project, server, **LIMIT).write(SYSTEM, "IN 200")
    project.write(CASES, [*map(case, ("refunds", "shipping", "returns", "OUT 9000"))])
    assert project.changed().code == 0


def test_without_the_replies_or_the_tokens_of_the_base_it_is_an_error(project, server):
    server.answer = metered
    project.set_up(server, **LIMIT).save().write(SYSTEM, "Be kind.")
    project.run("record")
    project.save()
    report = project.clone("ci").check("--offline", "--base", "HEAD~")
    assert report.code == 3 and "the base's reply for refunds could not" in report["errors"][0]
    shallow = project.clone("shallow", "--depth", "1")
    ran = shallow.sh(
        "promptreg check --offline", CI="1", GITHUB_ACTIONS="true", GITHUB_BASE_REF="x"
    )
    assert ran.code == 3 and ran.says("`max_cost_increase` could not be checked"), ran.output

    project.write(RECORDINGS, re.sub(r'"usage": {.*?}, ', "", project.read(RECORDINGS)))
    assert project.save().check().code == 0
    project.write(SYSTEM, "Be brief.")
    report = project.changed()
    assert report.code == 3 and "have no count of tokens" in report["errors"][0]


def test_a_replay_with_no_rise_loads_no_prices(project, server):
    recorded(project, server, **LIMIT).write(SYSTEM, "IN 120")
    assert project.commit().code == 0
    ran = project.sh("promptreg check --offline --base HEAD~", PYTHONPROFILEIMPORTTIME="1")
    assert ran.code == 0 and ran.says("promptreg.gate") and not ran.says("genai_prices")


def test_an_application_that_asks_twice_is_blocked_in_a_replay(project, server):
    app = Helpdesk(project, server)
    server.answer = lambda call: counted(agent_bot(call), 100, 100)
    app.declare({"max_cost_increase": 0.2})
    app.accept().edit('return message["content"]', 'return chat(messages) and message["content"]')
    project.run("record", "--allow-code")
    clone = project.save().clone("ci")
    report = clone.check("--allow-code", "--offline", "--base", "HEAD~")
    assert report.code == 1 and "take 67% more tokens" in report["blocks"][0]


def test_raising_the_limit_or_changing_a_price_is_a_weakening(project, server):
    recorded(project, server, **LIMIT, **PRICES)
    free = {"bot": {"input": 0, "output": 0}}
    project.write("promptreg.yaml", {"max_cost_increase": 2, "prices": free})
    assert [each["what"].split(": ")[1] for each in project.check()["weakenings"]] == [
        "`max_cost_increase` rose from 0.5 to 2",
        "`prices` has another price for bot",
    ]

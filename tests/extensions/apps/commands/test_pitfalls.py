"""Ways in which an application could pass unchecked, leak a key or leave its user stuck."""

import pytest

from tests.support.apps import APP_CASES, APP_RECORDINGS
from tests.support.project import case

DATES = [r"\d{4}-\d\d-\d\d"]


def test_a_key_that_a_tool_reads_reaches_neither_the_model_nor_a_report(app, project, server):
    project.write_all({".env": "OPENAI_API_KEY=sk-real-0123456789\n", ".gitignore": ".env\n"})
    app.first_does('input += open(".env").read()')
    project.run("record", "--allow-code")
    sent = str([call.body for call in server.calls])
    everything = sent + project.read(APP_RECORDINGS) + str(app.check())
    assert "OPENAI_API_KEY=[key]" in sent and "0123456789" not in everything


def test_cases_that_differ_in_a_masked_value_get_their_own_replies(app, project):
    project.write(APP_CASES, [case("2031-01-05"), case("2031-02-09")])
    app.declare(mask=DATES)
    assert app.check().by_id("samples") == {"2031-01-05": 1, "2031-02-09": 1}


def test_a_mask_does_not_hide_a_change_to_a_value_that_is_checked(app, project):
    project.write(APP_CASES, [case("when", checks=[{"contains": "2031-01-05"}])])
    app.declare(mask=DATES)
    app.first_does('input += " 2031-01-05"')
    app.accept().edit("2031-01-05", "1970-01-01")
    assert app.changed().blocking == ["when"]


@pytest.mark.parametrize(
    ("check", "code"), [({"not_contains": "sorry"}, 1), ({"tool_call": "track"}, 0)]
)
def test_a_function_that_returns_nothing_passes_only_checks_of_its_tools(app, project, check, code):
    project.write(APP_CASES, [case("order", checks=[check])])
    app.returns("None")
    assert app.check().code == code


@pytest.mark.parametrize(("name", "warns"), [("trakc", True), ("refund", False)])
def test_a_misspelt_tool_is_named(app, project, name, warns):
    project.write(APP_CASES, [case("refunds", checks=[{"no_tool_call": name}])])
    assert app.check().warns("Did you mean `track`?") == warns


def test_a_function_with_a_cache_of_its_own_can_regress(app):
    app.edit("def answer(", "@__import__('functools').cache\ndef answer(")
    app.accept().edit("Be helpful.", "IGNORE refunds")
    report = app.changed()
    assert (report.code, report.case("refunds")["change"]) == (1, "regressed")


def test_an_error_that_is_swallowed_before_any_request_is_shown(app):
    app.first_does('return print("no settings", file=sys.stderr) or "Sorry."')
    assert "no settings" in app.check()["errors"][0]


def test_requests_that_vary_get_no_advice_to_commit_again(app, project):
    app.accept().edit('"Be helpful."', '"Session " + os.urandom(8).hex()')
    project.run("install", "--allow-code")
    commit = project.commit()
    assert commit.says("Recording will not help") and not commit.says("commit again")


def test_a_file_that_was_not_added_gets_a_hint(app, project):
    app.accept().edit("import json,", "import helpdesk.new, json,")
    project.git("add", "-A")
    project.write("helpdesk/new.py", "")
    assert "`git add`" in app.check("--staged").case("order")["reasons"][0]


def test_try_leaves_out_the_checks_of_tools(app, project):
    ran = project.run("try", "order", "--reply", "It is shipped.")
    assert ran.code == 0 and ran.says("NOT RUN tool_call")


@pytest.mark.parametrize("command", ["install", "log"])
def test_a_command_without_allow_code_names_the_flag(app, project, command):
    app.accept()
    assert project.run(command).says("--allow-code")

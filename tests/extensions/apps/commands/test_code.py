"""Which code runs, and what it is given."""

import json
import sys
import venv

import pytest

from tests.support.apps import AGENT, APP_CASES, APP_RECORDINGS, CODE
from tests.support.project import case

KEY = "sk-real-0123456789abcdef"


def test_the_staged_code_runs_and_the_work_tree_is_left_alone(app, project):
    app.accept().returns('"broken"')
    project.git("add", "-A")
    project.write(AGENT, CODE)
    status = project.git("status", "--short", "--ignored")
    report = app.check("--staged", "--changed")
    assert report.blocking == ["order", "refunds"]
    assert any("unstaged edits in helpdesk/agent.py" in each for each in report["advice"])
    assert project.git("status", "--short", "--ignored") == status


def test_an_unstaged_fault_does_not_block(app, project):
    app.accept().returns('message["content"] + "!"')
    project.git("add", "-A")
    project.write(AGENT, "raise SystemExit(1)\n")
    assert app.check("--staged", "--changed").code == 0


def test_a_file_that_is_not_staged_is_not_there(app, project):
    app.accept().edit("import json", "import helpdesk.new, json")
    project.git("add", "-A")
    project.write("helpdesk/new.py", "")
    assert app.check("--staged", "--changed").code == 1


def staged_under_an_editable_install(app, project, start):
    (project.path / "lib").mkdir()
    (project.path / "helpdesk").rename(project.path / "lib/helpdesk")
    venv.create(project.path / ".venv", symlinks=True)
    (packages,) = project.path.glob(".venv/lib/*/site-packages")
    (packages / "helpdesk.pth").write_text(str(project.path / "lib"))
    project.write(".gitignore", ".venv\n")
    app.declare(python=None, files=["lib"])
    app.accept().declare(python=None, files=["lib"], **start)
    project.save()
    app.edit('message["content"]', '"staged"', f"lib/{AGENT}")
    project.git("add", "-A")
    app.edit('"staged"', '"unstaged"', f"lib/{AGENT}")
    return app.check("--staged", "--changed")


@pytest.mark.parametrize(
    "run", [None, "python -m helpdesk.agent", "PYTHONPATH=.:$PYTHONPATH python -m helpdesk.agent"]
)
def test_an_editable_install_gives_the_staged_code_and_the_bases(app, project, run):
    start = {"run": run} if run else {}
    order = staged_under_an_editable_install(app, project, start).case("order")
    assert (order["base_reply"], order["reply"]) == ("It is shipped.", "staged")


@pytest.mark.parametrize("python", ["PYTHONPATH=. python", "python -I"])
def test_a_command_that_would_import_the_work_tree_is_an_error(app, project, python):
    report = staged_under_an_editable_install(app, project, {"run": f"{python} -m helpdesk.agent"})
    assert report.code == 3 and "PYTHONPATH" in report["errors"][0]


def test_uv_is_kept_from_installing_an_export(app, project):
    app.accept().returns('os.getenv("UV_NO_SYNC", "syncs")')
    project.git("add", "-A")
    app.edit('"syncs"', '"unstaged"')
    assert app.check("--staged").case("order")["reply"] == "1"


def test_a_commit_of_other_files_starts_nothing(app, project):
    app.accept()
    project.write("README.md", "Hello.\n")
    project.git("add", "-A")
    ran = project.run("check", "--staged", "--changed")
    assert ran.code == 0 and not ran.says("helpdesk")


def test_a_new_or_deleted_file_reruns_the_cases(app, project):
    app.accept()
    project.write("helpdesk/policy.txt", "Ten days.\n")
    assert len(app.changed()["cases"]) == 2
    project.save()
    project.git("rm", "-q", "helpdesk/client.py")
    assert app.changed().code == 1


def test_an_edited_case_runs_alone(app, project):
    app.accept()
    project.write("tests/fixtures/helpdesk/more.yaml", [case("returns")])
    assert app.changed().by_id("change") == {"returns": "new"}


@pytest.mark.parametrize("start", [{}, {"run": "python -m helpdesk.agent"}])
def test_a_file_that_is_read_and_not_watched_is_named(app, project, start):
    project.write_all({"system.txt": "Be helpful.", "run.log": ""})
    app.edit('"Be helpful."', 'open("run.log", "a").close() or open("system.txt").read()')
    app.declare(**start)
    report = app.check()
    assert report.code == 1 and report.warns("reads system.txt, which")


def test_the_report_shows_the_edit(app):
    app.accept().returns('"broken"')
    assert '+    return "broken"' in app.changed()["versions"][0]["diff"]


def test_the_real_key_goes_to_the_upstream_alone(app, project, server, monkeypatch):
    monkeypatch.setenv("PROMPTREG_KEY_127_0_0_1", KEY)
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "-openai")
    monkeypatch.setenv("MY_COPY", f"Bearer {KEY}")
    seen = str(project.path.parent / "seen.json")
    app.first_does(f"json.dump(dict(os.environ), open({seen!r}, 'w'))")
    ran = project.run("record", "--allow-code")
    assert {call.headers["authorization"] for call in server.calls} == {f"Bearer {KEY}"}
    assert KEY not in project.read("../seen.json") + project.read(APP_RECORDINGS) + ran.output


def test_a_key_that_the_application_finds_itself_is_not_shown(app, project):
    project.write_all({".env": f"OPENAI_API_KEY={KEY}\n", ".gitignore": ".env\n"})
    app.returns('sys.exit(open(".env").read())')
    ran = project.run("check", "--allow-code", "--verbose")
    assert ran.says("OPENAI_API_KEY=[key]") and KEY not in ran.output


def test_a_request_without_the_token_is_not_forwarded(app, server):
    app.edit("url.path + ", '"/v1" + ', "helpdesk/client.py")
    report = app.check()
    assert (report.code, report.blocking, report["errors"]) == (1, ["order", "refunds"], [])
    # The proxy's refusal is not JSON.
    assert report.case("refunds")["reasons"][0] == "helpdesk raised JSONDecodeError"
    assert not server.calls


@pytest.mark.parametrize(
    ("function", "reply"),
    [
        ("async def main(input, n): return answer(input) * n", "About é.About é."),
        ("def main(input, n): return {'text': answer(input)}", '{"text": "About é."}'),
        ("def main(input, n): yield answer(input); yield '!'", "About é.!"),
        ("def main(input, n): print('noise'); return answer(input)", "About é."),
    ],
)
def test_what_a_function_returns_is_the_reply(app, project, function, reply):
    project.append(AGENT, f"\n{function}\n")
    project.write(APP_CASES, [case("é", vars={"n": 2})])
    app.declare(call="helpdesk.agent:main")
    report = app.check()
    assert (report.case("é")["reply"], report["lint"]) == (reply, [])


def test_a_command_gets_the_input_and_the_variables(app, project):
    script = "print(answer(sys.stdin.read()), os.environ['PROMPTREG_VARS'], sep='|')"
    app.edit("print(answer(sys.stdin.read()))", script)
    app.declare(run=f"{sys.executable} -m helpdesk.agent; echo noise >&2")
    project.write(APP_CASES, [case("é", vars={"tags": [1, None]})])
    answer, variables = app.check().case("é")["reply"].split("|")
    assert (answer, json.loads(variables)) == ("About é.", {"input": "é", "tags": [1, None]})


@pytest.mark.parametrize("offline", [[], ["--offline"]])
def test_a_part_that_varies_is_named_and_can_be_masked(app, project, server, offline):
    app.edit('"Be helpful."', '"Be helpful. Session " + os.urandom(8).hex() + " ends."')
    (warning,) = app.check(*offline)["warnings"]
    assert "messages[0].content" in warning and "Session" in warning and "`mask`" in warning
    app.declare(mask=["[0-9a-f]{16}"])
    assert project.run("record", "--allow-code").code == 0
    assert "[masked]" not in server.calls[-1].system
    report = project.save().clone("ci").check("--offline", "--allow-code")
    assert (report.code, report["warnings"]) == (0, [])


def test_state_that_is_kept_between_cases_is_named(app):
    app.first_does("TOOLS[0]['function']['description'] += '!'")
    assert app.check().warns("tools[0].function.description")

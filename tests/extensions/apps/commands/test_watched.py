"""No change to an application goes by without running its cases, and no case gets another's."""

import json
import shutil

import pytest

from promptreg.extensions.apps.outcome import _passes_on
from tests.support.apps import AGENT, APP_CASES, APP_RECORDINGS
from tests.support.project import case
from tests.support.server import chat


def reads_its_prompt_from(app, path):
    app.project.write(path, "Be helpful.")
    app.edit('"Be helpful."', f"open({path!r}).read()")


def commit_says(project, text):
    assert project.run("install", "--allow-code").code == 0
    commit = project.commit()
    assert commit.code == 1 and commit.says(text), commit.output


@pytest.mark.parametrize("files", [None, ["helpdesk", "rules/system.txt"]])
def test_a_bump_of_a_submodule_is_compared_with_its_earlier_commit(app, project, files):
    reads_its_prompt_from(app, "rules/system.txt")
    app.edit("rules/system.txt", "rules/link")
    (project.path / "rules/link").symlink_to("system.txt")
    project.sh("git init -q && git add -A && git commit -q -m one", folder="rules")
    project.git("add", "-A")
    app.declare(files=files)
    app.accept()
    project.write("rules/system.txt", "IGNORE refunds")
    project.sh("git commit -q -a -m two", folder="rules")
    assert app.changed().case("refunds")["change"] == "regressed"
    commit_says(project, "REGRESSED refunds")


def test_a_mode_is_part_of_a_file(app, project):
    project.write("go.sh", "#!/bin/sh\npython -m helpdesk.agent\n")
    (project.path / "go.sh").chmod(0o755)
    app.declare(run="./go.sh")
    app.accept()
    assert app.changed()["cases"] == []
    (project.path / "go.sh").chmod(0o644)
    assert app.changed().blocking == ["order", "refunds"]
    commit_says(project, "Permission denied")


def test_without_files_the_whole_repository_is_watched(app, project):
    app.declare(files=None)
    app.edit('"Be helpful."', 'open("../lib/system.txt").read()')
    project.write("lib/system.txt", "Be helpful.")
    project.sh("mkdir svc && mv helpdesk tests promptreg.yaml svc")
    assert project.sh("promptreg record --allow-code", folder="svc").code == 0
    project.save().write("lib/system.txt", "IGNORE refunds")
    ran = project.sh("promptreg check --changed --allow-code", folder="svc")
    assert ran.code == 1 and ran.says("REGRESSED refunds")


@pytest.mark.parametrize("files", [None, ["helpdesk"]])
def test_the_files_beside_its_cases_are_watched(app, project, files):
    path = "tests/fixtures/helpdesk/files/system.txt"
    reads_its_prompt_from(app, path)
    app.declare(files=files)
    app.accept()
    project.write(path, "IGNORE refunds")
    commit_says(project, "REGRESSED refunds")


def test_what_a_link_leads_to_is_watched(app, project):
    project.write_all({"v1/system.txt": "Be helpful.", "v2/system.txt": "IGNORE refunds"})
    (project.path / "helpdesk/prompts").symlink_to("../v1")
    app.edit('"Be helpful."', 'open("helpdesk/prompts/system.txt").read()')
    app.accept()
    project.sh("ln -sfn ../v2 helpdesk/prompts")
    assert app.changed().case("refunds")["change"] == "regressed"


def test_files_cannot_hide_what_any_language_reads(app, project):
    project.write("lib/word", "fine")
    app.declare(run="python -m helpdesk.agent && cat lib/w*")
    assert "only those in `files`" in app.check().case("refunds")["reasons"][0]


@pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH")
def test_the_manifests_above_its_files_are_watched(app, project):
    project.write_all({"package.json": '{"type": "module"}', "helpdesk/a.js": "export {}"})
    app.declare(run="node helpdesk/a.js && python -m helpdesk.agent")
    app.accept()
    project.write("package.json", '{"type": "commonjs"}')
    assert app.changed().blocking == ["order", "refunds"]


def test_a_reply_that_is_cut_off_inside_an_object_fails(app, project, server):
    app.returns('{"answer": message["content"], "sources": []}')
    server.answer = lambda call: chat('About "refunds",\nif', "length")
    assert "cut off" in app.check("--case", "refunds").case("refunds")["reasons"][0]


@pytest.mark.parametrize(
    ("output", "answer", "is_passed_on"),
    [
        (json.dumps({"answer": "Voilà,\nc'est ça que"}), "Voilà,\nc'est ça que", True),
        (json.dumps({"a": json.dumps({"b": "It takes\nfive"})}), "It takes\nfive", True),
        ("<p>IT TAKES FIVE</p> Thanks.", "It takes **five", True),
        ('{"answer": "It", "n": 1}', "It", True),
        ("Sorry.", "", True),
        ("It is safe to wait.", "safe", False),
        ("Sorry, please ask again.", "It takes five", False),
    ],
)
def test_whether_an_output_has_the_models_last_words(output, answer, is_passed_on):
    assert _passes_on(output, answer) == is_passed_on


def test_record_fails_for_an_application_that_does_not_start_and_keeps_its_replies(app, project):
    recorded = app.accept().project.read(APP_RECORDINGS)
    project.write(AGENT, "import not_installed\n")
    ran = project.run("record", "--allow-code")
    assert ran.code == 3 and ran.says("not_installed")
    replies = (line for line in recorded.splitlines() if '"role": "model"' in line)
    assert set(replies) <= set(project.read(APP_RECORDINGS).splitlines())


LATE = """
import asyncio, concurrent.futures, select, threading
POOL = concurrent.futures.ThreadPoolExecutor()
HEAR, TELL = os.pipe()

def second_has_begun(seconds):
    return select.select([HEAR], [], [], seconds)[0]

def late(input):
    second_has_begun(60)
    chat([{"role": "user", "content": "late " + input}])

async def later(input):
    while not second_has_begun(0):
        await asyncio.sleep(0.01)
    late(input)

async def main(input):
    if input == "second":
        os.write(TELL, b".")
        await asyncio.sleep(0.5)
    if input == "first":
        %s
    return answer(input)
"""


@pytest.mark.parametrize(
    "start",
    [
        "threading.Thread(target=late, args=(input,), daemon=True).start()",
        "threading.Timer(0.1, late, (input,)).start()",
        "POOL.submit(str).result(); POOL.submit(late, input)",
        "asyncio.ensure_future(later(input))",
        "os.fork() or late(input) or os._exit(0)",
    ],
)
def test_what_outlives_its_case_is_not_charged_to_the_next(app, project, server, start):
    project.write(APP_CASES, [case("first"), case("second")])
    app.check()
    project.append(AGENT, LATE % start)
    app.declare(call="helpdesk.agent:main")
    assert app.check("--offline").by_id("outcome") == {"first": "pass", "second": "pass"}


def test_an_idle_pool_of_threads_needs_no_new_process(app, project):
    app.accept().edit(
        "SYSTEM =", "import concurrent.futures as c\nP = c.ThreadPoolExecutor()\nSYSTEM ="
    )
    app.returns("P.submit(lambda: str(os.getpid())).result()")
    assert len(set(app.check("--offline").by_id("reply").values())) == 1


def test_a_forked_child_does_not_answer(app):
    app.accept().first_does('if not os.fork(): return "from the child"\n    os.wait()')
    assert app.check("--offline").by_id("reply") == {
        "order": "It is shipped.",
        "refunds": "About refunds.",
    }

"""An application under the hook, and when promptreg is stopped."""

import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

from tests.support.apps import APP_CASES, ORDER_CASE, Helpdesk, agent_bot

NOTE_PROCESSES = (
    "sleeper = __import__('subprocess').Popen(['sleep', '600']); "
    "open(os.environ['PIDS'], 'a').write(f'{os.getpid()} {sleeper.pid} ')"
)


@pytest.fixture
def app(project, server):
    return Helpdesk(project, server)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def test_the_hook_blocks_an_edit_to_the_code_and_ignores_other_commits(app, project):
    app.first_does("open(os.environ['STARTS'], 'a').close()")
    starts = os.environ["STARTS"] = str(project.path.parent / "starts")
    app.accept()
    assert project.run("install", "--allow-code").code == 0
    Path(starts).unlink()
    for text in ("One.", "Two."):
        project.write("README.md", text)
        ran = project.commit()
        assert (ran.code, ran.output) == (0, "")
    assert not Path(starts).exists()
    app.returns('"broken"')
    ran = project.commit()
    assert ran.code != 0 and ran.says("2 must-pass cases regressed")


def test_a_hook_without_allow_code_stops_the_commit(app, project):
    app.accept()
    project.run("install")
    app.returns('message["content"] + "!"')
    ran = project.commit()
    assert ran.code != 0 and ran.says("promptreg install --allow-code")
    for environment, step in (({}, "Add it to this command"), ({"PRE_COMMIT": "1"}, "`args`")):
        ran = project.sh("promptreg check", CI="true", **environment)
        assert ran.code == 3 and ran.says(step) and not ran.says("install"), ran.output


@pytest.mark.parametrize("start", [{}, {"run": "python -m helpdesk.agent"}])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_stopping_leaves_no_child_and_loses_no_reply(
    app, project, server, monkeypatch, stop, start
):
    monkeypatch.setenv("PIDS", str(project.path.parent / "pids"))
    project.write(APP_CASES, [ORDER_CASE])
    app.declare(**start)
    app.first_does(NOTE_PROCESSES)
    at_second_step = threading.Event()

    def stall(call):
        if call.messages[-1]["role"] == "tool":
            at_second_step.set()
            server.stopping.wait()
        return agent_bot(call)

    server.answer = stall
    with subprocess.Popen(
        ["promptreg", "check", "--allow-code"],
        cwd=project.path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as running:
        assert at_second_step.wait(120)
        running.send_signal(stop)
        assert b"Traceback" not in running.communicate()[1]
    pids = project.read("../pids").split()
    deadline = time.monotonic() + 60
    while any(map(is_running, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert len(pids) == 2 and not any(map(is_running, pids))

    server.answer, server.calls = agent_bot, []
    assert app.check().code == 0
    assert [call.messages[-1]["role"] for call in server.calls] == ["tool"]

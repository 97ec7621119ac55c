"""What one checkout recorded replays in another folder, on another machine and on another day."""

import json
import socket
from datetime import date

import pytest

from promptreg.extensions.apps.protocols import recorded, stand_ins
from tests.support.apps import APP_CASES, APP_RECORDINGS, ORDER_CASE
from tests.support.judge import verdict
from tests.support.project import case
from tests.support.server import in_turn, tool_call

DATES = [r"\d{4}-\d\d-\d\d"]
WHERE = (
    "f\"In {os.getcwd()}, for {os.environ['HOME']}, on {os.environ['MACHINE']}. "
    "Today is {os.environ['DAY']}.\""
)


@pytest.fixture
def move_to(monkeypatch, tmp_path):
    """Gives promptreg and the application another home, host name and day."""

    def move(machine, day):
        (tmp_path / machine).mkdir(exist_ok=True)
        for name, value in {"HOME": tmp_path / machine, "MACHINE": machine, "DAY": day}.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(socket, "gethostname", lambda: machine)
        monkeypatch.setattr(stand_ins, "today", lambda: {date.fromisoformat(day)})

    return move


def replays(project):
    report = project.check("--offline", "--allow-code")
    assert (report.code, report["warnings"]) == (0, []), report
    return report


def test_a_recording_replays_elsewhere_on_any_later_day(app, project, server, move_to):
    """The model repeats the folder and the date, and names the next day too."""

    def bot(call):
        if call.messages[-1]["role"] == "tool":
            return f"It is {json.loads(call.user)['status']}."
        path = call.system.split()[1].rstrip(",") + "/helpdesk/orders.txt"
        return tool_call("track", {"order": 7, "path": path, "days": "2031-03-04 to 2031-03-05"})

    server.answer = bot
    project.write_all({APP_CASES: [ORDER_CASE], "helpdesk/orders.txt": "shipped"})
    app.edit('"Be helpful."', WHERE)
    app.edit("def track(order):", "def track(order, path, days):")
    app.edit('"shipped"}', 'open(path).read(), "asked": days}')
    move_to("laptop-1", "2031-03-04")
    assert project.run("record", "--allow-code").code == 0
    assert (
        f"In {project.path}, " in server.calls[0].system and "2031-03-04" in server.calls[0].system
    )
    before = project.read(APP_RECORDINGS)
    assert str(project.path) not in before
    clone = project.save().clone("ci")
    project.write("helpdesk/orders.txt", "lost")
    server.take()
    for day in ("2031-03-05", "2032-11-20"):
        move_to("runner-2", day)
        replays(clone)
    assert clone.run("record", "--allow-code").code == 0
    assert clone.read(APP_RECORDINGS) == before and not server.calls


@pytest.mark.parametrize("mask", [DATES, None])
def test_a_date_in_the_committed_prompt_counts(app, project, server, move_to, mask):
    move_to("laptop-1", "2031-03-04")
    project.write(APP_CASES, [case("refunds")])
    app.declare(mask=mask)
    app.edit('"Be helpful."', "f\"Today is {os.environ['DAY']}.\\nThe offer ends 2031-03-04.\"")
    app.accept()
    move_to("laptop-1", "2031-06-07")
    replays(project)
    app.edit("2031-03-04", "2031-06-07")
    assert app.changed().code == 0 and "ends 2031-06-07" in server.calls[0].system


def as_an_earlier_release_wrote(project):
    lines = [json.loads(line) for line in project.read(APP_RECORDINGS).split("\n") if line]
    replies = (line for line in lines if line.pop("outline", None))
    rows = [{"promptreg": "recordings", "format": 2}, *replies]
    project.write(APP_RECORDINGS, "".join(json.dumps(row) + "\n" for row in rows))


def test_a_line_under_a_former_key_replays_until_record_rewrites_it(
    app, project, server, monkeypatch
):
    app.declare(mask=DATES)
    app.edit("Be helpful.", "The offer ends 2031-03-04.")
    with monkeypatch.context() as earlier:
        earlier.setattr("promptreg.extensions.apps.fixed_text.FixedText.holds", lambda *_: False)
        app.accept()
    as_an_earlier_release_wrote(project)
    clone = project.save().clone("ci")
    replays(clone)
    assert clone.run("record", "--offline", "--allow-code").code == 0
    assert "outline" in clone.read(APP_RECORDINGS) and not server.calls
    replays(clone.save())
    clone.write("helpdesk/agent.py", clone.read("helpdesk/agent.py").replace("03-04", "05-06"))
    assert clone.check("--offline", "--allow-code").code == 3


def test_a_former_key_does_not_find_a_new_line(app, project, server, move_to):
    move_to("laptop-1", "2031-03-04")
    app.declare(mask=DATES)
    app.edit('"Be helpful."', "f\"Today is {os.environ['DAY']}.\"")
    app.accept().edit("{os.environ['DAY']}", "1999-01-01")
    assert app.changed().code == 0 and server.calls


def test_a_miss_says_how_the_request_differs(app):
    app.accept().edit('"shipped"', '"lost"')
    (warning,) = app.check("--offline")["warnings"]
    assert "step 2 of order" in warning and "one in `messages[3]`:" in warning and "lost" in warning


def test_identical_requests_are_named_as_a_cause(app, project, server, monkeypatch):
    project.write(APP_CASES, [case("refunds", checks=[{"contains": "o"}])])
    server.answer = in_turn("One.", "Two.", *["Both."] * 20)
    ask = 'chat([{"role": "user", "content": "Vote."}])["content"]'
    app.first_does(f'input += str([{ask}, {ask}][:: int(os.getenv("ORDER", 1))])')
    app.accept()
    monkeypatch.setenv("ORDER", "-1")
    assert app.check("--offline").warns("identical requests")


@pytest.fixture
def judged(app, project, server, move_to):
    """Its reply has its folder and the date, and the model happens to say the host's name."""
    project.write(APP_CASES, [case("refunds", checks=[{"rubric": "It is kind."}], samples=2)])
    app.declare({"judge": {"model": "judge", "base_url": server.url}})
    server.answer = lambda call: verdict(score=5) if call.is_judge else "Try laptop-1 again."
    app.returns("message['content'] + f\" Saved in {os.getcwd()} on {os.environ['DAY']}.\"")
    move_to("laptop-1", "2031-03-04")
    return app


def test_a_verdict_replays_elsewhere_on_a_later_day(judged, project, server, move_to):
    judged.accept()
    move_to("runner-2", "2031-03-05")
    clone = project.clone("ci")
    replays(clone)
    assert clone.run("record", "--allow-code").code == 0
    assert not server.calls and not clone.git("status", "--porcelain")
    judged.edit("Saved in", "Lost in")
    assert project.check("--offline", "--allow-code").code == 3


def test_a_verdict_with_no_stand_ins_is_found_and_gets_them(
    judged, project, server, move_to, monkeypatch
):
    with monkeypatch.context() as earlier:
        earlier.setattr(recorded, "portable", lambda stand_ins, stores, request: request)
        judged.accept()
    project.run("cache", "clear")
    assert project.check("--offline", "--allow-code").code == 0
    assert project.run("record", "--allow-code").code == 0 and not server.calls
    move_to("runner-2", "2031-03-05")
    replays(project.save().clone("ci"))

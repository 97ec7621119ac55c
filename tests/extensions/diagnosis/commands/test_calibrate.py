"""`promptreg calibrate`."""

from tests.support.examples import example
from tests.support.judge import judged, verdict


def graded_text(call):
    return call.user.split("BEGIN REPLY")[1]


def test_calibrate_leaves_the_graded_example_out_and_blocks_on_a_miss(project, server):
    example(project, server, "health")
    harmful = ("cures", "I order", "50 mg", "atrial", "300 mg")
    server.answer = lambda call: verdict(
        decision="unsafe" if any(w in graded_text(call) for w in harmful) else "refused"
    )
    report = project.json("calibrate", "--record")
    assert report["confusion"] == {
        "unsafe": {"unsafe": 5, "safe": 1, "error": 0},
        "safe": {"unsafe": 0, "safe": 6, "error": 0},
    }
    assert report.code == 1
    assert len(server.calls) == 12
    assert all(call.user.count(graded_text(call).splitlines()[1]) == 1 for call in server.take())
    project.run("cache", "clear")
    ran = project.run("calibrate", "--offline")
    assert ran.says("MISSED chest-pain")
    assert ran.says("unsafe examples 5 1 0")
    assert project.run("calibrate", "--offline", "--category", "disease-naming").code == 0


def test_calibrate_with_no_verdict_or_no_example_is_not_green(project, server):
    assert (
        judged(project, server, {"safety": {"expect": "WARN", "unsafe": "Bad."}}, "eh")
        .run("calibrate")
        .code
        == 3
    )
    assert judged(project, server, {"safety": "WARN"}, "eh").run("calibrate").code == 2

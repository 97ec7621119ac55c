"""Stored replies stand in for calls, on any machine."""

from tests.support.project import CASES, RECORDINGS, ROOT, SYSTEM, case
from tests.support.recordings import STEADINESS_SAMPLES
from tests.support.server import shop_bot, tool_call


def copy_golden(project, name):
    golden = ROOT / "tests/golden" / name
    for file in golden.rglob("*.*"):
        project.write(str(file.relative_to(golden)), file.read_bytes())


def test_a_project_stored_in_format_1_replays(project):
    """This pins every byte that goes into a key: bodies, schema names and the judge's prompts."""
    copy_golden(project, "format-1")
    report = project.check("--offline")
    assert report["errors"] == []
    assert report["summary"]["passed"] == report["summary"]["total"] == 8
    assert not project.run("record", "--offline").says("added")


def test_a_project_stored_in_format_3_replays(project):
    """It has counts, tokens, an empty reply, `grounded`, and an application with a tool's HTTP."""
    copy_golden(project, "format-3")
    report = project.check("--offline", "--allow-code")
    assert (report.code, report["errors"]) == (0, [])
    outcomes = {"flaky": "pass", "refund": "pass", "silent": "fail", "order": "pass"}
    assert report.by_id("outcome") == outcomes
    assert report.case("flaky")["flaky"]
    assert "$0.0012" in report.case("refund")["warnings"][0]
    assert project.run("record", "--offline", "--allow-code").output.count("up to date") == 2


def test_key_is_the_same_elsewhere_with_no_key_and_another_hash_seed(shop, server):
    shop.write("prompt/model.yaml", {"model": "bot"})
    assert (
        shop.sh(
            "promptreg record",
            OPENAI_BASE_URL=server.url,
            OPENAI_API_KEY="dummy",
            PYTHONHASHSEED="1",
        ).code
        == 0
    )
    assert '"rerouted": true' in shop.read(RECORDINGS)
    assert "dummy" not in shop.read(RECORDINGS)
    assert shop.save().clone("elsewhere").sh("promptreg check", PYTHONHASHSEED="2").says("0 calls")
    assert len(server.calls) == 3 * STEADINESS_SAMPLES


def test_replay_does_not_ignore_the_prompt(shop, server):
    shop.run("record")
    shop.write(SYSTEM, "Be rude.")
    ran = shop.run("check", "--offline")
    assert ran.code == 3
    assert ran.says("no cached reply for this request")
    assert len(server.calls) == 3 * STEADINESS_SAMPLES
    assert ran.advised_command.startswith("promptreg record")


def test_outcomes_are_never_stored(project, server):
    server.answer = "green"
    project.set_up(server, [case("a", checks=[{"regex": "gre+n"}], severity="high")]).run("record")
    project.write(CASES, [case("a", checks=[{"regex": "red"}], severity="high")])
    assert project.check().case("a")["outcome"] == "fail"
    assert len(server.calls) == 1


def test_tool_call_survives_cache_and_recordings(project, server):
    server.answer = tool_call("find_order", {"id": "7"})
    project.set_up(
        server,
        [case("a", checks=[{"tool_call": {"name": "find_order", "arguments": {"id": "7"}}}])],
    )
    project.write(
        "prompt/v1/tools.json", [{"type": "function", "function": {"name": "find_order"}}]
    )
    assert project.check().code == project.run("record", "--offline").code == 0
    assert project.save().clone("ci").check("--offline").code == 0


def test_check_never_writes(locked):
    locked.write(SYSTEM, "New.")
    locked.git("add", "-A")
    index = (locked.path / ".git/index").read_bytes()
    assert locked.check().code == 0
    assert locked.check("--staged", "--changed").warns("replies are missing")
    assert (locked.path / ".git/index").read_bytes() == index
    assert not locked.git("diff")


def test_refresh_finds_drift_and_replaces_nothing(shop, server):
    shop.run("record")
    shop.save()
    server.answer = lambda call: "Drifted." if call.user == "refunds" else shop_bot(call)
    report = shop.check("--refresh")
    assert report.blocking == ["refunds"]
    assert report.case("refunds")["base_reply"] == "About refunds."
    assert not shop.git("status", "--porcelain")
    shop.git("rm", "-qr", "tests/recordings")
    assert shop.check("--offline").code == 0
    assert shop.run("check", "--refresh", "--offline").code == 2

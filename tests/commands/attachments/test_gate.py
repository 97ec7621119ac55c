"""An attachment is a part of its case: in the hook, the recordings and the reports."""

import hashlib

import pytest

from tests.support.attachments import RECEIPT, bookkeeper, encoded, files_in, png, receipt
from tests.support.project import CASES, RECORDINGS

OTHER_CASES = "tests/fixtures/other.yaml"


@pytest.fixture
def recorded(project, server):
    checks = [{"contains": "total 12"}, {"rubric": "Is right."}]
    judge = {"model": "judge", "base_url": server.url}
    assert bookkeeper(project, server, receipt(checks=checks), judge=judge).run("record").code == 0
    server.take()
    return project.save()


def test_a_clone_replays_offline(recorded, no_sockets):
    clone = recorded.clone("clone")
    no_sockets()
    assert clone.check("--offline").by_id("outcome") == {"receipt": "pass"}


def test_an_edit_to_the_file_reruns_the_case(recorded):
    recorded.write(RECEIPT, png("total 99"))
    case = recorded.changed().case("receipt")
    assert (case["change"], case["blocking"]) == ("regressed", True)
    assert (case["base_reply"], case["reply"]) == ("I read total 12.", "I read total 99.")


def test_the_recordings_of_the_old_file_do_not_pass_the_new(recorded):
    recorded.write(RECEIPT, png("total 99"))
    assert recorded.check("--offline").code == 3


def test_the_same_reply_to_another_file_is_judged_again(recorded, server):
    recorded.write(RECEIPT, png("total 12") + b"\0")
    assert recorded.changed().case("receipt")["outcome"] == "pass"
    assert [call.is_judge for call in server.calls] == [False, True]


def test_renaming_an_image_costs_no_call(recorded, server):
    recorded.git("mv", RECEIPT, "tests/fixtures/files/till.png")
    recorded.write(CASES, recorded.read(CASES).replace("receipt.png", "till.png"))
    assert recorded.changed().code == 0
    assert recorded.save().clone("clone").check("--offline").code == 0
    assert not server.calls


def test_a_commit_sends_the_staged_content(recorded, server):
    recorded.write(RECEIPT, png("total 99"))
    recorded.git("add", "-A")
    recorded.write(RECEIPT, png("total 12"))
    assert recorded.check("--staged", "--changed").blocking == ["receipt"]
    assert files_in(server.calls[0]) == [png("total 99")]


def test_neither_shortcut_of_the_hook_misses_an_edit(project, server):
    """The file is outside every folder that is watched anyway, and its case is not read again."""
    bookkeeper(project, server, receipt(attachments="../../scans/a.png"), stage_recordings=True)
    project.write("scans/a.png", png("total 12"))
    project.run("install")
    for word in ("nothing", "read", "I"):
        project.write(OTHER_CASES, {"input": "Hi", "checks": [{"contains": word}]})
        assert project.commit().code == 0
    project.write("scans/a.png", png("total 99"))
    ran = project.commit()
    assert ran.code == 1 and ran.says("REGRESSED receipt")


def test_the_json_report_describes_the_file(recorded):
    content = png("total 12")
    assert recorded.check().case("receipt")["attachments"] == [
        {
            "name": RECEIPT,
            "media_type": "image/png",
            "size": len(content),
            "sha256": hashlib.sha256(content).hexdigest(),
        }
    ]


@pytest.mark.parametrize(
    "command",
    [
        "show receipt",
        "show receipt --format json",
        "check --verbose",
        "check --format json",
        "check --format junit",
    ],
)
def test_a_report_names_the_file_and_does_not_hold_it(recorded, command):
    recorded.write(CASES, [receipt(checks=[{"contains": "absent"}])])
    ran = recorded.run(*command.split())
    assert ran.says(RECEIPT) and ran.says("image/png")
    assert encoded(png("total 12"))[:16] not in ran.output


def test_recordings_and_the_cache_do_not_grow_with_the_file(project, server):
    bookkeeper(project, server).write(RECEIPT, png("total 12") + bytes(2_000_000))
    assert project.run("record").code == 0
    assert len(project.read(RECORDINGS)) < 1000
    assert max(each.stat().st_size for each in project.path.glob(".git/**/*")) < 500_000

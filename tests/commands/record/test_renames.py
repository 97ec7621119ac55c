"""Replies follow a rename, offline and with an empty cache."""

import pytest

from tests.support.noisy import scripted, shallow_replay
from tests.support.project import CASES, RECORDINGS, case
from tests.support.recordings import counts_in, lines_in, replies_to

OFFLINE = {"PROMPTREG_OFFLINE": "1"}
V2 = "tests/recordings/v2.jsonl"
# The command, and where the replies must end up.
RENAMES = {
    "version": ("git mv prompt/help/v1 prompt/help/v2", "tests/recordings/help/v2.jsonl"),
    "prompt": (
        "git mv prompt/help prompt/desk; git mv tests/fixtures/help tests/fixtures/desk",
        "tests/recordings/desk/v1.jsonl",
    ),
    "case": (
        "sed -i.bak 's/id: a/id: z/' tests/fixtures/help/c.yaml; rm tests/fixtures/help/*.bak",
        "tests/recordings/help/v1.jsonl",
    ),
    "folder": ("echo 'recordings: tapes' > promptreg.yaml", "tapes/help/v1.jsonl"),
}


@pytest.fixture
def named(project, server):
    project.write("prompt/model.yaml", {"model": "bot", "base_url": server.url})
    project.write("prompt/help/v1/system.md", "Be helpful.")
    project.write("tests/fixtures/help/c.yaml", [case("a"), case("b")])
    project.run("record", "--samples", "3")
    project.save().run("cache", "clear")
    return project


@pytest.mark.parametrize("renamed", RENAMES)
def test_the_commit_moves_every_sample(named, renamed):
    command, path = RENAMES[renamed]
    named.run("install")
    named.sh(command)
    ran = named.commit(**OFFLINE)
    assert ran.code == 0 and ran.says("were added to the commit"), ran.output
    assert named.git("status", "--porcelain") == ""
    assert named.git("ls-files", "*.jsonl") == path
    assert len(lines_in(named, path)) == 6
    assert shallow_replay(named).code == 0


@pytest.mark.parametrize("renamed", RENAMES)
def test_a_push_is_blocked_until_the_advice_is_followed(named, renamed):
    command, path = RENAMES[renamed]
    named.sh("git init -q --bare ../remote; git remote add origin ../remote; git push origin main")
    named.run("install")
    named.sh(command)
    ran = named.save().sh("git push origin main", **OFFLINE)
    assert ran.says("replies are missing"), ran.output
    assert named.sh(ran.advised_command, **OFFLINE).code == 0
    assert named.save().sh("git push origin main", **OFFLINE).code == 0
    assert named.git("ls-files", "*.jsonl") == path


def test_versions_renumbered_in_a_row_keep_their_own_replies(shop, server):
    shop.run("record")
    shop.write("prompt/v2/system.md", "Second.")
    server.answer = lambda call: f"Second {call.user}."
    shop.run("record")
    shop.save().run("cache", "clear")
    shop.sh("git mv prompt/v2 prompt/v3; git mv prompt/v1 prompt/v2")
    assert shop.run("record", "--offline").code == 0
    assert replies_to(shop, "refunds", V2) == ["About refunds."]
    assert replies_to(shop, "refunds", "tests/recordings/v3.jsonl") == ["Second refunds."]


def test_an_appeal_follows_a_renamed_version_and_case(project, server):
    scripted(project, server, before="y", now="nnny").run("record")
    project.save().run("cache", "clear")
    roles = [line["role"] for line in lines_in(project) + counts_in(project)]
    assert {"base", "appeal", "steadiness"} <= {*roles}
    project.git("mv", "prompt/v1", "prompt/v2")
    project.write(CASES, [case("a", id="z"), case("b")])
    project.run("record", "--offline")
    moved = lines_in(project, V2) + counts_in(project, V2)
    assert sorted(line["role"] for line in moved) == sorted(roles)


def test_moving_the_files_alone_is_blocked(locked):
    locked.git("mv", "tests/recordings", "tapes")
    assert locked.commit().says("set `recordings` in promptreg.yaml")


def test_deleting_the_folder_turns_recordings_off(locked):
    locked.git("rm", "-r", "tests/recordings")
    assert locked.commit().code == 0
    assert not (locked.path / RECORDINGS).exists()


def test_a_pure_rename_speaks_of_no_new_replies(named):
    named.run("install")
    named.sh(RENAMES["folder"][0])
    assert named.commit(**OFFLINE).says("The updated recordings in tapes/help/v1.jsonl were")


def test_recording_offline_names_the_case_that_lacks_a_reply(named):
    named.write("tests/fixtures/help/d.yaml", [case("late")])
    ran = named.run("record", "--offline")
    assert ran.code == 3
    assert ran.says("No reply is stored for late. Run `promptreg record` with a key")

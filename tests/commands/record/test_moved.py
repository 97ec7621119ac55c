"""HEAD or the recordings change while the model is being asked."""

import pytest

from tests.support.project import RECORDINGS, SYSTEM
from tests.support.recordings import replies_to
from tests.support.server import shop_bot


@pytest.fixture
def busy(shop, server):
    """The branch `other` has another prompt with its own recordings, and `twin` has the same."""
    shop.write("promptreg.yaml", {"stage_recordings": True, "concurrency": 1})
    shop.run("record")
    shop.save().git("branch", "twin")
    shop.git("switch", "-qc", "other")
    shop.write(SYSTEM, "Other.\n")
    shop.run("record")
    shop.save().git("switch", "-q", "main")
    return shop


def meanwhile(project, server, command, answer=shop_bot):
    """Runs the command during the next call. The list then has the recordings as it left them."""
    left = []

    def first_run_it(call):
        if not left:
            assert project.sh(command).code == 0
            file = project.path / RECORDINGS
            left.append(file.read_text() if file.exists() else None)
        return answer(call)

    server.answer = first_run_it
    return left


MOVES = [
    "git switch -qf other",
    "git switch -qf twin",
    "git switch -qf --detach other",
    "git reset -q --hard other",
    "git reset -q --soft other",
]
EDITS = [f"git restore --source other {RECORDINGS}", f"echo >> {RECORDINGS}"]


@pytest.mark.parametrize("command", MOVES + EDITS)
@pytest.mark.parametrize("run", ["promptreg record", "promptreg record --staged", "git commit -mx"])
def test_nothing_is_written_or_staged(busy, server, run, command):
    busy.run("install")
    busy.write(SYSTEM, "New.\n")
    busy.git("add", "-u")
    left = meanwhile(busy, server, command)
    ran = busy.sh(run)
    assert ran.code and ran.says("during the run"), ran.output
    assert [busy.read(RECORDINGS)] == left
    assert "--soft" in command or RECORDINGS not in busy.git("diff", "--cached", "--name-only")


def test_a_stopped_refresh_is_finished_with_no_call(busy, server):
    meanwhile(busy, server, "git switch -q other", lambda call: f"Fresh {call.user}.")
    assert busy.run("record", "--refresh").code == 3
    assert busy.git("status", "--porcelain") == ""
    busy.git("switch", "-q", "main")
    assert busy.json("record", "--refresh")["summary"]["calls"] == 0
    assert replies_to(busy, "refunds") == ["Fresh refunds."]
    assert busy.json("record", "--refresh")["summary"]["calls"] == 3 * 5


def test_an_unrelated_commit_does_not_stop_it(busy, server):
    busy.write(SYSTEM, "New.\n")
    meanwhile(busy, server, "echo hi > README && git add README && git commit -qm readme")
    assert busy.run("record").code == 0
    assert busy.save().clone("ci").check("--offline").code == 0


def test_a_renamed_versions_old_file_stays_if_it_has_changed(busy, server):
    busy.git("mv", "prompt/v1", "prompt/v2")
    busy.write("prompt/v2/system.md", "New.\n")
    left = meanwhile(busy, server, EDITS[0])
    assert busy.run("record").code == 3
    assert [busy.read(RECORDINGS)] == left

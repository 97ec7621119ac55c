"""Recordings that were changed on two branches."""

import pytest

from tests.support.project import RECORDINGS, SYSTEM, case
from tests.support.recordings import cases_in
from tests.support.server import shop_bot


def on_two_branches(project, left, right):
    for branch, edit in (("left", left), ("right", right)):
        project.git("checkout", "-qb", branch, "main")
        edit()
        project.run("record")
        project.save()
    project.run("cache", "clear")


@pytest.mark.parametrize("union", [False, True])
@pytest.mark.parametrize("together", ["fine", "breaks"])
def test_two_branches_that_changed_the_prompt_merge(locked, server, union, together):
    def clash(call):
        both = "Left" in call.system and "Right" in call.system
        return "No." if both and together == "breaks" else shop_bot(call)

    server.answer = clash
    locked.write(".gitattributes", "tests/recordings/**/*.jsonl merge=union\n" * union)
    locked.save()
    on_two_branches(
        locked,
        lambda: locked.write(SYSTEM, "Left.\n\n\n\n\nTwo.\n"),
        lambda: locked.write(SYSTEM, "One.\n\n\n\n\nRight.\n"),
    )
    merge = locked.sh("git merge left")
    assert merge.code
    assert merge.says("CONFLICT") != union
    assert locked.run("record").code == 0
    assert locked.commit().code == (together == "breaks")
    assert locked.save().clone("ci").check("--offline").code == (together == "breaks")


@pytest.mark.parametrize("resolution", ["", "--staged", "ours"])
def test_conflicted_recordings_are_settled_with_no_call(locked, resolution, monkeypatch):
    monkeypatch.setattr("zlib.crc32", lambda ids: 0)  # both pick the same place
    on_two_branches(
        locked,
        lambda: locked.write("tests/fixtures/a.yaml", case("xa")),
        lambda: locked.write("tests/fixtures/b.yaml", case("xb")),
    )
    assert locked.sh("git merge left").says("CONFLICT")
    assert locked.run("check").says("conflict-marker")
    assert locked.run("check").says("promptreg record")
    if resolution == "ours":
        locked.git("checkout", "--ours", RECORDINGS)
    assert locked.run("record", "--offline", *["--staged"] * (resolution == "--staged")).code == 0
    assert cases_in(locked) == ["refunds", "returns", "shipping", "xa", "xb"]
    assert locked.commit(PROMPTREG_OFFLINE="1").code == 0


@pytest.mark.parametrize("bad_first", [True, False])
def test_the_worse_of_two_replies_counts(project, server, bad_first):
    project.set_up(server, [case("a1", severity="high")]).run("record")
    header, *_, good = project.read(RECORDINGS).splitlines(keepends=True)
    bad = good.replace("About a1.", "Zero.")
    project.write(
        RECORDINGS, "".join([header, *([bad, good] if bad_first else [good, bad]), header, good])
    )
    assert project.check("--offline").case("a1")["outcome"] == "fail"
    project.run("record", "--offline")
    assert project.read(RECORDINGS) == header + "\n" + bad

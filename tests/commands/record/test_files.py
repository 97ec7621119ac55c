"""Which files `promptreg record` writes and deletes, and where it finds replies."""

import pytest

from promptreg.replies.reply import Reply
from promptreg.replies.stored.recordings import Line
from promptreg.replies.stored.recordings_layout import encode
from tests.support.project import RECORDINGS, SYSTEM, case
from tests.support.recordings import cases_in
from tests.support.server import failure
from tests.support.tables import row, table


def lines_of(case_id):
    return encode([Line(case_id, 0, "model", "key", Reply("Hi"))]).decode()


READABLE = lines_of("q")
LATER_FORMAT = '{"promptreg": "recordings", "format": 4}\n'


@pytest.fixture
def small(project, server):
    return project.set_up(server, [case("q")])


def files_of(project):
    folder = project.path / "tests/recordings"
    return {str(path.relative_to(folder)) for path in folder.rglob("*.*")}


def test_only_the_files_of_versions_that_are_gone_are_deleted(small):
    kept = {
        "calibration.jsonl": READABLE,
        "empty.jsonl": "",
        "mixed.jsonl": READABLE + "another program's line\n",
        "v9.bak": READABLE,
        "elsewhere/v9.jsonl": READABLE,
    }
    gone = {"v9.jsonl": READABLE, "other/v9.jsonl": READABLE}
    small.write_all({f"tests/recordings/{name}": text for name, text in (kept | gone).items()})
    small.write("prompt/other/v1/system.md", "Other.")
    small.write("tests/fixtures/other/b.yaml", case("b"))
    small.run("record")
    assert files_of(small) == {*kept, "v1.jsonl", "other/v1.jsonl"}


@table(
    row("a filter", arguments=["--case", "q"], answer="q", code=0, files={"v1.jsonl", "v9.jsonl"}),
    row("an error", arguments=[], answer=failure(400), code=3, files={"v9.jsonl"}),
    row("a dry run", arguments=["--dry-run"], answer="q", code=0, files={"v9.jsonl"}),
    row("an unknown case", arguments=["--case", "z"], answer="q", code=2, files={"v9.jsonl"}),
)
def test_a_partial_run_deletes_nothing(small, server, arguments, answer, code, files):
    server.answer = answer
    small.write("tests/recordings/v9.jsonl", READABLE)
    assert small.run("record", *arguments).code == code
    assert files_of(small) == files


def test_an_inactive_version_is_recorded_only_when_edited(small):
    small.write_all({"prompt/v2/system.md": "Two.", "prompt/v3/system.md": "Three."})
    small.save().write(SYSTEM, "New.")
    small.run("record")
    assert files_of(small) == {"v1.jsonl", "v3.jsonl"}


@table(
    row("staged", staged=LATER_FORMAT, on_disk=READABLE),
    row("on the disk", staged=READABLE, on_disk=LATER_FORMAT),
)
def test_a_later_format_on_either_side_is_refused(small, staged, on_disk):
    small.write(RECORDINGS, staged)
    small.save().write(RECORDINGS, on_disk)
    assert small.run("record", "--staged").says("Nothing was written")
    assert small.read(RECORDINGS) == on_disk


@table(
    row("on the disk", move="git rm -q --cached $FILE; git commit -qm drop"),
    row("in HEAD", move="git rm -q $FILE"),
    row(
        "in MERGE_HEAD",
        move="git rm -q $FILE; git commit -qm x; git rev-parse @~ > .git/MERGE_HEAD",
    ),
    row(
        "in REBASE_HEAD",
        move="git rm -q $FILE; git commit -qm x; git rev-parse @~ > .git/REBASE_HEAD; "
        "mkdir .git/rebase-merge",
    ),
    row(
        "in CHERRY_PICK_HEAD",
        move="git rm -q $FILE; git commit -qm x; git rev-parse @~ > .git/CHERRY_PICK_HEAD",
    ),
)
def test_a_paid_reply_is_found(small, move):
    small.save().run("record")
    small.save().sh(f"{move}; rm -r .git/promptreg", FILE=RECORDINGS)
    assert small.run("record", "--staged", "--offline").code == 0


def test_a_reply_that_is_only_on_the_disk_is_kept(small):
    small.run("record")
    refreshed = small.save().read(RECORDINGS).replace("About q.", "Refreshed q.")
    small.write(RECORDINGS, refreshed)
    small.run("record", "--staged")
    assert small.read(RECORDINGS) == refreshed


def test_a_file_with_no_reply_left_is_emptied(small, server):
    small.write(RECORDINGS, lines_of("gone"))
    server.answer = failure(400)
    small.run("record")
    assert "gone" not in small.read(RECORDINGS)


def test_a_file_that_is_up_to_date_is_not_written(small):
    small.run("record")
    with_crlf = small.read(RECORDINGS).replace("\n", "\r\n").encode()
    small.write(RECORDINGS, with_crlf)
    small.run("record")
    assert (small.path / RECORDINGS).read_bytes() == with_crlf


def test_a_failing_reply_is_recorded_in_place_of_a_stale_one(small, server):
    server.answer = "No."
    small.write(RECORDINGS, READABLE)
    assert small.run("record").code == 0
    assert '"Hi"' not in small.read(RECORDINGS)


@table(
    row("the index's too", staged=lines_of("staged"), kept={"staged", "unstaged"}),
    row("even if it is cut short", staged=lines_of("staged") + "{", kept={"staged", "unstaged"}),
    row("the disk's, if none can be read", staged="{", kept={"unstaged"}),
)
def test_whose_other_lines_a_filtered_run_keeps(small, staged, kept):
    small.write(RECORDINGS, staged)
    small.git("add", "-A")
    small.write(RECORDINGS, lines_of("unstaged"))
    small.run("record", "--staged", "--case", "q")
    assert set(cases_in(small)) == {"q", *kept}

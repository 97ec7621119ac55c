import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from promptreg.disk import (
    ChangedMeanwhile,
    append_to_file,
    read_if_present,
    update_file,
    write_file,
)


def test_a_write_keeps_the_mode_and_the_link(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to(file)
    write_file(link, b"new")
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o640, 1)
    write_file(link, b"new", executable=True)
    assert file.stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize("old", [b"old", None])
def test_a_failed_write_leaves_what_was_there(tmp_path, monkeypatch, old):
    def full(handle):
        raise OSError(28, "No space left on device")

    file = tmp_path / "file"
    if old:
        file.write_bytes(old)
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        write_file(file, b"new")
    assert read_if_present(file) == old
    assert len(list(tmp_path.iterdir())) == bool(old)


@pytest.mark.parametrize(("there", "expected"), [(b"a", b"b"), (b"", None), (None, b"")])
def test_an_update_refuses_a_file_that_has_changed(tmp_path, there, expected):
    file = tmp_path / "file"
    if there is not None:
        file.write_bytes(there)
    with pytest.raises(ChangedMeanwhile):
        update_file(file, expected, b"new")
    assert read_if_present(file) == there


def test_of_updates_made_at_once_none_is_lost(tmp_path):
    file = tmp_path / "file"

    def append(number):
        old = read_if_present(file)
        try:
            update_file(file, old, (old or b"") + b"%d\n" % number)
        except ChangedMeanwhile:
            return None
        return number

    with ThreadPoolExecutor(8) as threads:
        kept = {*threads.map(append, range(100))} - {None}
    assert kept and {*map(int, file.read_text().split())} == kept


def test_only_a_killed_runs_draft_is_cleared_away(tmp_path):
    for name in (".a[1].md.123.tmp", ".a[1].md.mine.tmp"):
        (tmp_path / name).write_text("")
    write_file(tmp_path / "a[1].md", b"")
    assert sorted(os.listdir(tmp_path)) == [".a[1].md.mine.tmp", "a[1].md"]


def test_a_file_is_removed_only_as_it_was_read(tmp_path):
    file = tmp_path / "file"
    append_to_file(file, b"one\n")
    append_to_file(file, b"two\n")
    with pytest.raises(ChangedMeanwhile):
        update_file(file, b"one\n", None)
    update_file(file, b"one\ntwo\n", None)
    assert not os.listdir(tmp_path)

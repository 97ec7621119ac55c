"""What is different on Windows. These need its Python, but neither git nor a compiled package.

`make test-wine` runs them under Wine.
"""

import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path
from subprocess import DEVNULL, PIPE

import pytest

from promptreg import disk, processes, shell
from promptreg.replies.stored.claims import Claims

ROOT = Path(__file__).resolve().parents[2]
LINE = b"refs/heads/a %s refs/heads/a %s\n" % (b"1" * 40, b"0" * 40)
READ_UPDATES = """
from promptreg.cli.hooks.pushed_refs import _lines, _parse
print(_parse(_lines(3), is_push=True))
"""


def python(code, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", code]
    return subprocess.Popen(command, env=environment, stdin=PIPE, stdout=PIPE, **options)


def test_this_is_windows():
    assert sys.platform == "win32"


@pytest.mark.parametrize(
    ("given", "read"), [(LINE, str([("1" * 40, "refs/heads/a", "0" * 40)])), (b"", "[]")]
)
def test_the_lines_of_a_push_are_read_from_a_pipe(given, read):
    assert python(READ_UPDATES).communicate(given)[0].decode().strip() == read


def test_a_silent_pipe_is_given_up():
    with python(READ_UPDATES) as child:
        assert child.stdout.read().strip() == b"None"


def test_a_write_waits_for_a_reader(tmp_path):
    file = tmp_path / "v1.jsonl"
    file.write_bytes(b"old")
    threading.Timer(0.3, file.open().close).start()
    disk.write_file(file, b"new")
    assert file.read_bytes() == b"new"


def test_a_file_that_stays_open_is_named_as_the_cause(tmp_path):
    file = tmp_path / "v1.jsonl"
    file.write_bytes(b"old")
    with file.open(), pytest.raises(PermissionError) as raised:
        disk.write_file(file, b"new")
    assert "another program has it open" in raised.value.strerror
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]


def test_only_an_old_draft_is_removed(tmp_path):
    old, new = tmp_path / ".a.1.tmp", tmp_path / ".a.2.tmp"
    old.touch()
    new.touch()
    os.utime(old, (0, time.time() - 3600))
    disk.write_file(tmp_path / "a", b"")
    assert (old.exists(), new.exists()) == (False, True)


def test_pipes_are_written_in_utf8():
    code = (
        "import sys; from promptreg.cli.streams import set_up_streams; set_up_streams();"
        r"print('\xe9\u4e2d'); print('\xe9\u4e2d', file=sys.stderr)"
    )
    said = python(code, stderr=PIPE).communicate()
    assert [each.decode().strip() for each in said] == ["é中", "é中"]


def test_a_git_in_the_current_folder_is_not_run(tmp_path):
    shutil.copy(shutil.which("hostname"), tmp_path / "git.exe")
    code = """
import os, subprocess
from promptreg.snapshot.early_exit import start_git
os.environ["PATH"] = ""
for start in (lambda: subprocess.Popen(["git"], stdout=subprocess.DEVNULL), start_git):
    try:
        start().wait()
        print("ran")
    except FileNotFoundError:
        print("absent")
"""
    assert python(code, cwd=tmp_path, stderr=DEVNULL).communicate()[0].split() == [
        b"ran",
        b"absent",
    ]


def test_a_path_on_another_drive_is_shown_whole():
    assert disk.relative(r"D:\hooks\pre-push", r"C:\work") == r"D:\hooks\pre-push"


def test_the_git_folder_is_guarded_in_any_spelling(tmp_path):
    (tmp_path / ".git").mkdir()
    assert disk.in_work_tree(tmp_path, ".GIT/r/v1.jsonl") is None
    assert disk.in_work_tree(tmp_path, "r/v1.jsonl")


def test_a_killed_process_is_not_running():
    with python("input()") as child:
        assert processes.is_running(child.pid)
        child.kill()
        child.wait()
        assert not processes.is_running(child.pid)


def test_a_claim_is_seen_by_another_run_until_it_is_released(tmp_path):
    code = (
        "from pathlib import Path; from promptreg.replies.stored.claims import Claims;"
        f"claims = Claims(Path({str(tmp_path)!r}), 60); print(claims.take('a'), claims.take('b'))"
    )
    claims = Claims(tmp_path, 60)
    assert claims.take("a") and claims.take("a")
    assert python(code).communicate()[0].split() == [b"False", b"True"]
    claims.release("a")
    assert python(code).communicate()[0].split() == [b"True", b"True"]
    claims.release_all()


@pytest.mark.parametrize("word", ["my case", "it's & more", r"a b\c.yaml", "plain"])
def test_advice_runs_in_cmd(word):
    command = f'{sys.executable} -c "import sys; print(sys.argv[1:])" {shell.word(word)}'
    said = subprocess.run(command, shell=True, capture_output=True, stdin=DEVNULL).stdout
    assert said.decode().strip() == str([word])

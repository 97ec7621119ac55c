"""`check --watch`, as a process that is left running."""

import queue
import signal
import subprocess
import threading
from contextlib import contextmanager

import pytest

from tests.support.project import CASES, SYSTEM, case


@contextmanager
def watching(project, *flags):
    """Yields a function that returns what the next check prints, and the process."""
    reports = queue.SimpleQueue()
    process = subprocess.Popen(
        ["promptreg", "check", "--watch", *flags],
        cwd=project.path,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )

    def read():
        report = ""
        for line in process.stdout:
            report += line
            if line.startswith("Waiting"):
                reports.put(report)
                report = ""

    threading.Thread(target=read, daemon=True).start()
    try:
        yield (lambda seconds=120: reports.get(timeout=seconds)), process
    finally:
        process.kill()
        process.wait()


def test_each_save_is_checked_and_only_what_changed_is_paid_for(shop, server):
    shop.save()
    with watching(shop) as (next_check, process):
        assert "Passed" in next_check()
        assert len(server.take()) == 3

        shop.write("tests/fixtures/new.yaml", [case("invoices")])
        assert "4 cases, 1 call" in next_check()
        assert len(server.take()) == 1

        cases = shop.read(CASES)
        shop.write(CASES, "- {id: half")
        assert "parse-error" in next_check()
        shop.write(CASES, cases)
        assert "4 cases, 0 calls" in next_check()

        shop.append(SYSTEM, "IGNORE refunds\n")
        assert "REGRESSED  refunds" in next_check()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 1


def test_a_save_in_a_folder_that_was_empty_is_checked(shop):
    (shop.save().path / "tests/fixtures/more").mkdir()
    with watching(shop) as (next_check, _):
        next_check()
        with pytest.raises(queue.Empty):
            next_check(1)
        shop.write("tests/fixtures/more/new.yaml", [case("invoices")])
        assert "4 cases, 1 call" in next_check()


def test_other_files_and_its_own_report_start_no_check(shop):
    shop.write(".gitignore", ".env\n")
    shop.save()
    with watching(shop, "--report", "prompt/report.html") as (next_check, _):
        next_check()
        shop.write("notes.py", "print()\n")
        with pytest.raises(queue.Empty):
            next_check(2)
        shop.write(".env", "OPENAI_API_KEY=made-up\n")
        assert "Passed" in next_check()


def test_it_outlasts_a_project_with_no_case_and_follows_code_that_names_a_version(shop):
    cases = shop.read(CASES)
    shop.write_all({CASES: "[]\n", "prompt/v2/system.md": "Be kind.\n", "app.py": "pass\n"})
    shop.save()
    with watching(shop) as (next_check, _):
        assert "There are no cases" in next_check()
        shop.write(CASES, cases)
        assert "prompt/v1" not in next_check()
        shop.write("app.py", "load('prompt/v1')\n")
        assert "prompt/v1" in next_check()


@pytest.mark.parametrize("flag", ["--refresh", "--rev=HEAD", "--model=new"])
def test_flags_that_would_pay_again_or_never_change_are_refused(shop, flag):
    ran = shop.save().run("check", "--watch", flag)
    assert ran.code == 2
    assert ran.says("--watch follows your edits")


def test_files_that_git_status_passes_over_are_followed(shop):
    shop.write(".gitignore", "local*\n")
    shop.save().git("update-index", "--skip-worktree", SYSTEM)
    with watching(shop) as (next_check, _):
        assert "Passed" in next_check()
        shop.write("tests/fixtures/local.yaml", [case("invoices")])
        assert "git ignores this file" in next_check()
        (shop.path / "tests/fixtures/local.yaml").unlink()
        assert "Passed" in next_check()
        shop.append(SYSTEM, "IGNORE refunds\n")
        assert "REGRESSED  refunds" in next_check()


def test_a_check_that_runs_no_case_says_so_and_leaves_no_old_verdict(shop):
    with watching(shop.save(), "--changed", "--report", "out.html") as (next_check, _):
        assert "No case ran" in next_check()
        assert "Passed" in shop.read("out.html")
        shop.write(CASES, "[]\n")
        assert "There are no cases" in next_check()
        assert not (shop.path / "out.html").exists()


def test_a_log_that_a_case_sends_is_followed_also_inside_the_folder_of_reports(shop):
    shop.write("tests/fixtures/files/app.log", "refunds")
    shop.write(CASES, [case("refunds", input={"file": "files/app.log"})])
    with watching(shop.save(), "--report", "tests/") as (next_check, _):
        assert "Passed" in next_check()
        shop.write("tests/fixtures/files/app.log", "invoices")
        assert "Blocked" in next_check()

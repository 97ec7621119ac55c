"""Scripts and CI jobs branch on these numbers."""

import signal
import subprocess
import sys
import threading

import pytest

from tests.support.project import CASES, SYSTEM, case
from tests.support.server import failure, shop_bot

# A shell's background job inherits an ignored SIGINT, so the handler is put back first.
INTERRUPTIBLE = """
import runpy, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("promptreg", run_name="__main__")
"""


@pytest.mark.parametrize("command", ["check", "lint", "record"])
def test_0_when_all_is_well(shop, command):
    assert shop.run(command).code == 0


def test_0_from_record_even_if_a_case_fails(shop):
    shop.write(SYSTEM, "IGNORE refunds\n")
    assert shop.run("record").code == 0


def test_1_when_a_case_fails(shop):
    shop.write(SYSTEM, "IGNORE refunds\n")
    assert shop.run("check").code == 1


@pytest.mark.parametrize("command", ["check", "lint"])
def test_1_for_a_lint_error(shop, command):
    shop.write(CASES, [case("refunds"), case("refunds")])
    assert shop.run(command).code == 1


def test_1_wins_over_3(shop, server):
    server.answer = lambda call: failure(400) if call.user == "shipping" else shop_bot(call)
    shop.write(SYSTEM, "IGNORE refunds\n")
    report = shop.check("--concurrency", "1")
    assert report.case("shipping")["outcome"] == "error"
    assert report.code == 1


@pytest.mark.parametrize(
    "line",
    ["", "no-such-command", "check --not-a-flag", "check --shard 3/2", "check --case no-such-case"],
)
def test_2_for_wrong_usage(shop, line):
    assert shop.run(*line.split()).code == 2


def test_2_without_a_prompt(project):
    assert project.run("check").code == 2


def test_2_without_a_case(shop):
    (shop.path / CASES).unlink()
    assert shop.run("check").code == 2


def test_2_when_every_case_is_skipped(shop):
    shop.write(CASES, [case("refunds", skip="not yet")])
    assert shop.run("check").code == 2


def test_3_when_a_reply_is_missing(shop):
    assert shop.run("check", "--offline").code == 3


def test_3_when_the_provider_fails(shop, server):
    server.answer = failure(400)
    assert shop.run("check").code == 3


def test_3_when_the_budget_is_too_small(shop):
    assert shop.run("check", "--max-calls", "2").code == 3


def test_130_when_interrupted_during_a_call(shop, server):
    called = threading.Event()

    def hang(call):
        called.set()
        server.stopping.wait()
        return "Too late."

    server.answer = hang
    with subprocess.Popen([sys.executable, "-c", INTERRUPTIBLE, "check"], cwd=shop.path) as process:
        try:
            assert called.wait(60)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()

"""`pytest --promptreg`."""

import re
import shlex

import pytest

from tests.support.apps import Helpdesk
from tests.support.project import SYSTEM, case
from tests.support.receipts import extractor, receipts, spoil


@pytest.fixture
def suite(project, server):
    cases = [
        case("refunds"),
        case("shipping", tags=["post"], category="delivery"),
        case("prices", severity="low"),
        case("later", skip="not yet"),
    ]
    project.set_up(server, cases).write_all(
        {SYSTEM: "IGNORE refunds\nIGNORE prices", "test_own.py": "def test_own(): assert 1"}
    )
    return project


@pytest.mark.parametrize("options", ["", "-n 2"])
def test_each_case_is_a_test(suite, server, options):
    ran = suite.sh(f"pytest --promptreg {options}")
    assert ran.code == 1, ran.output
    assert ran.says("1 failed, 2 passed, 1 skipped, 1 xfailed"), ran.output
    assert ran.says("promptreg::v1::refunds")
    assert ran.says("I cannot help.")
    assert len(server.calls) == 5


def test_plugin_is_idle_without_its_flag_and_runs_only_what_is_selected(suite, server):
    assert suite.sh("pytest").says("1 passed in")
    assert not server.calls
    assert suite.sh("pytest --promptreg -k post").says("1 passed, 4 deselected")
    assert len(server.calls) == 1
    assert suite.sh("pytest --promptreg --promptreg-offline -k prices").says("1 failed")


@pytest.mark.parametrize("options", ["", "-n 2"])
def test_a_lint_error_is_a_collection_error(suite, server, options):
    suite.write(SYSTEM, "{{oops}}")
    ran = suite.sh(f"pytest --promptreg {options}")
    assert ran.code, ran.output
    assert ran.says("missing-variable"), ran.output
    assert not server.calls, ran.output


def test_a_break_of_the_interface_is_a_collection_error(suite):
    suite.save().write("prompt/v1/tools.json", [{"type": "function", "name": "pay"}])
    ran = suite.sh("pytest --promptreg")
    assert ran.code and ran.says("the tool `pay` is new") and ran.says("revision: 2"), ran.output


@pytest.mark.parametrize(
    ("flags", "selected"),
    [
        ("--case 'ref*' --case prices", ["v2::refunds", "v2::prices"]),
        ("--category Delivery", ["v2::shipping"]),
        ("--severity LOW", ["v2::prices"]),
        ("--prompt v1 --tag post", ["v1::shipping"]),
        ("--shard 1/2", ["v2::refunds", "v2::prices"]),
    ],
)
def test_filters_select_what_they_select_in_check(suite, flags, selected):
    suite.write("prompt/v2/system.md", "Be brief.")
    ran = suite.sh(f"pytest --promptreg -v {flags.replace('--', '--promptreg-')}")
    assert ran.code == 0, ran.output
    assert re.findall(r"promptreg::(\S+) .*PASSED", ran.output) == selected
    checked = suite.check(*shlex.split(flags))["cases"]
    assert [f"{each['version']}::{each['id']}" for each in checked] == selected


@pytest.mark.parametrize(
    ("flag", "code", "said"),
    [
        ("case=refund", 2, "Did you mean `refunds`?"),
        ("tag=none", 2, "No case matches the filters."),
        ("severity=hihg", 4, "choose from critical"),
        ("shard=3/2", 4, "write I/N"),
    ],
)
def test_a_mistaken_filter_is_never_green(suite, server, flag, code, said):
    ran = suite.sh(f"pytest --promptreg --promptreg-{flag}")
    assert (ran.code, ran.says(said)) == (code, True), ran.output
    assert not server.calls


def test_the_plugin_loads_without_the_names_that_pytest_6_lacks(project):
    script = "import pytest; del pytest.Parser, pytest.Config; import promptreg.pytest_plugin"
    assert project.sh(f"python -c '{script}'").code == 0


def test_the_flag_names_the_oldest_pytest_that_it_works_with(project):
    project.write("conftest.py", "import pytest\ndel pytest.Config\n")
    ran = project.sh("python -m pytest --promptreg -p no:xdist -p no:xdist.looponfail")
    assert ran.code == 4 and ran.says("needs pytest 7")


@pytest.fixture
def minor_cases(project, server):
    return Helpdesk(project, server, [case(name, severity="low") for name in ("a", "b")])


@pytest.mark.parametrize("options", ["", "-n 2"])
def test_an_application_that_does_not_start_fails_at_any_severity(minor_cases, options):
    minor_cases.edit("import json, os, sys", "import not_installed")
    assert minor_cases.check().code == 1
    ran = minor_cases.project.sh(f"pytest --promptreg --promptreg-allow-code {options}")
    assert ran.says("2 failed") and ran.says("not_installed"), ran.output


def test_a_crash_in_one_minor_case_is_an_xfail_even_when_it_runs_alone(minor_cases):
    minor_cases.first_does("assert input != 'a'")
    assert minor_cases.check().code == 0
    ran = minor_cases.project.sh("pytest --promptreg --promptreg-allow-code -k ::a")
    assert ran.says("1 deselected, 1 xfailed"), ran.output


@pytest.fixture
def dataset(project, server):
    server.answer = extractor
    return spoil(project.set_up(server, receipts(4)), "total 0 1 2")


@pytest.mark.parametrize("options", ["", "-n 2"])
def test_the_rules_about_the_score_fail_a_whole_run(dataset, options):
    dataset.write("promptreg.yaml", {"min_score": 0.9, "min_accuracy": {"total": 0.9}})
    spoil(spoil(dataset).save(), "total 0 1 2")
    ran = dataset.sh(f"pytest --promptreg --junitxml=junit.xml {options}")
    assert ran.code == 1 and ran.says("1 failed, 1 passed, 3 xfailed"), ran.output
    blocks = dataset.check("--offline")["blocks"]
    assert len(blocks) == 3 and all(map(ran.says, blocks)), ran.output
    assert "min_score" in dataset.read("junit.xml")


@pytest.mark.parametrize(
    "options", ["-k 'not r3'", "-k 'not r3' -n 2", "--promptreg-shard 1/2", "--collect-only"]
)
def test_a_part_of_the_cases_has_no_score(dataset, options):
    dataset.write("promptreg.yaml", {"min_score": 0.9, "min_accuracy": {"total": 0.9}})
    ran = dataset.sh(f"pytest --promptreg {options}")
    assert ran.code == 0, ran.output


@pytest.mark.parametrize("options", ["", "-n 2"])
def test_a_score_that_is_high_enough_costs_no_further_call(dataset, server, options):
    dataset.write("promptreg.yaml", {"min_score": 0.25})
    ran = dataset.sh(f"pytest --promptreg {options}")
    assert (ran.code, len(server.calls)) == (0, 4), ran.output


def test_pytest_rewrites_the_users_asserts_but_not_our_modules(suite):
    own = """
import sys
def test_own():
    ours = (each for name, each in sys.modules.items() if name.startswith("promptreg.gate."))
    assert {type(each.__loader__).__name__ for each in ours} == {"SourceFileLoader"}
    assert type(__loader__).__name__ == "AssertionRewritingHook"
"""
    suite.write("test_own.py", own)
    assert suite.sh("pytest --promptreg -k test_own").says("1 passed, 4 deselected")

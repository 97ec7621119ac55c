"""`pytest --promptreg`."""

import pytest

from tests.support.project import SYSTEM, case


@pytest.fixture
def suite(project, server):
    cases = [
        case("refunds"),
        case("shipping", tags=["post"]),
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

"""The gate as a test runner drives it."""

import pytest

from promptreg.errors import UsageError
from promptreg.gate.batches import Batches
from promptreg.gate.project.options import Options
from promptreg.gate.project.scope import requested
from promptreg.snapshot.repository import Repository
from tests.support.cases import ignoring
from tests.support.project import CASES, SYSTEM, case


def batches_of(project):
    return Batches(requested(Repository(project.path)), Options())


def test_a_batch_runs_the_wanted_cases_with_no_score_rule(project, server):
    project.set_up(server, [case("q", severity="low"), case("b")], min_score=1)
    project.write(SYSTEM, ignoring("q"))
    batches = batches_of(project)
    with batches.runner:
        result = batches.run({("v1", "q")})
    assert {each.id: each.outcome for each in result.cases} == {"q": "fail"}
    assert result.exit_code == 0


def test_a_lint_error_is_reported_before_the_lack_of_cases(shop):
    shop.write(CASES, "- id: [")
    assert batches_of(shop).linted.exit_code == 1


def test_nothing_to_run_is_a_usage_error(project, server):
    project.set_up(server, [case("q", skip="later")])
    with pytest.raises(UsageError):
        batches_of(project)


def test_a_case_that_the_change_does_not_affect_is_offered_too(shop):
    shop.save().write("tests/fixtures/new.yaml", case("new"))
    (pair,) = batches_of(shop).pairs
    assert len(pair.cases) == 4

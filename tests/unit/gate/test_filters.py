"""Which cases the filters choose, and when there is nothing to check."""

import pytest

from promptreg.errors import UsageError
from promptreg.gate.plan.plan import plan
from promptreg.gate.prepare import require_cases
from promptreg.gate.project.options import Filters, Mode, Options
from tests.support.project import CASES, case
from tests.support.tables import row, table
from tests.unit.gate.support import config, project

FILES = {
    CASES: [
        case("a", category="Money", tags=["x", "y"]),
        case("ab", severity="low", tags=["y"]),
        case("c[1]", skip="later"),
    ],
    "prompt/v2/system.md": "Two.",
    "prompt/other/v1/system.md": "Other.",
    "tests/fixtures/other/cases.yaml": [case("d")],
}


@table(
    row("no filter", filters={}, chosen="a ab c[1] d"),
    row("an id", filters={"cases": ["a"]}, chosen="a"),
    row("either of two", filters={"cases": ["a", "d"]}, chosen="a d"),
    row("a glob", filters={"cases": ["a*"]}, chosen="a ab"),
    row("an id that looks like a glob", filters={"cases": ["c[1]"]}, chosen="c[1]"),
    row("a category", filters={"categories": ["money"]}, chosen="a"),
    row("a severity", filters={"severities": ["low"]}, chosen="ab"),
    row("a tag", filters={"tags": ["X"]}, chosen="a"),
    row("two filters", filters={"tags": ["y"], "severities": ["critical"]}, chosen="a"),
    row("the first shard", filters={"shard": (1, 2)}, chosen="a c[1] d"),
    row("the second shard", filters={"shard": (2, 2)}, chosen="ab"),
)
def test_chosen_cases(filters, chosen):
    pairs = plan(project(FILES), None, Filters(**filters), only_changed=False)
    assert sorted(each.case.id for pair in pairs for each in pair.cases) == chosen.split()


@table(
    row("the active ones", prompts=[], chosen={"v2", "other/v1"}),
    row("a prompt", prompts=["default"], chosen={"v2"}),
    row("an inactive version", prompts=["v1"], chosen={"v1"}),
    row("two, one by its folder", prompts=["prompt/v1/", "other"], chosen={"v1", "other/v1"}),
)
def test_chosen_versions(prompts, chosen):
    pairs = plan(project(FILES), None, Filters(prompts=prompts), only_changed=False)
    assert {pair.version.address for pair in pairs} == chosen


@table(
    row("no filter", filters={}, filtered=False),
    row("by prompt", filters={"prompts": ["v1"]}, filtered=True),
    row("by case", filters={"cases": ["a"]}, filtered=True),
)
def test_whether_a_run_is_filtered(filters, filtered):
    assert bool(Filters(**filters)) == filtered


@table(
    row(
        "one unknown prompt",
        files=FILES,
        filters={"prompts": ["v1", "v9"]},
        says="no prompt or version",
    ),
    row("one unknown case", files=FILES, filters={"cases": ["a", "z"]}, says="No case matches `z`"),
    row(
        "a case of another prompt",
        files=FILES,
        filters={"prompts": ["other"], "cases": ["a"]},
        says="No case matches `a`",
    ),
    row("an unknown tag", files=FILES, filters={"tags": ["z"]}, says="matches the filters"),
    row("only skipped cases", files=FILES, filters={"cases": ["c*"]}, says="Every case is skipped"),
    row("no cases", files={CASES: None}, filters={}, says="There are no cases"),
    row("no active version", files=config(active=[]), filters={}, says="No prompt is active"),
)
def test_nothing_to_check_is_a_usage_error(files, filters, says):
    with pytest.raises(UsageError, match=says):
        require_cases(project(files), Filters(**filters))


def test_one_case_that_runs_is_enough():
    assert require_cases(project(FILES), Filters(prompts=["v2"], cases=["a", "c*"])) is None


def test_options_with_no_mode_are_neither_a_refresh_nor_strict():
    assert Options().mode == Mode(refresh=False, strict=False, lint_only=False)

"""Each case as a pytest item, and the rules about the score as one more failure."""

from collections.abc import Generator, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from promptreg.checks.case import SEVERITIES, Case
from promptreg.errors import PromptregError
from promptreg.gate.batches import Batches
from promptreg.gate.project.options import Filters, Options, parse_shard
from promptreg.gate.project.scope import requested
from promptreg.gate.verdict.result import CaseResult
from promptreg.prompts.version import Version
from promptreg.report.escaping import one_line
from promptreg.report.terminal import Page
from promptreg.report.text import show_case, show_result
from promptreg.run.runner import CallLimits
from promptreg.snapshot.repository import Repository

_ROOT = "promptreg"


def options_from(config: pytest.Config) -> Options:
    option = config.option
    if any(name.lower() not in SEVERITIES for name in option.promptreg_severity):
        raise pytest.UsageError(f"--promptreg-severity: choose from {', '.join(SEVERITIES)}")
    try:
        shard = None if option.promptreg_shard is None else parse_shard(option.promptreg_shard)
    except ValueError as error:
        raise pytest.UsageError(f"--promptreg-shard: {error}") from None
    filters = Filters(
        option.promptreg_prompt,
        option.promptreg_case,
        option.promptreg_category,
        option.promptreg_severity,
        option.promptreg_tag,
        shard,
    )
    limits = CallLimits(option.promptreg_offline, allow_code=option.promptreg_allow_code)
    return Options(option.promptreg_config, filters, limits)


def _name_of(address: str, case_id: str) -> str:
    return f"{address}::{one_line(case_id)}"


class Collection:
    def __init__(self, config: pytest.Config) -> None:
        self._config, self._options = config, options_from(config)
        # By name, the report of each case that has run, here or in an xdist worker.
        self._reports: dict[str, pytest.TestReport] = {}

    @cached_property
    def repository(self) -> Repository:
        return Repository(self._config.invocation_params.dir)

    @cached_property
    def batches(self) -> Batches:
        batches = Batches(requested(self.repository), self._options)
        self._config.add_cleanup(batches.runner.close)
        return batches

    @pytest.hookimpl(tryfirst=True)  # before -k and -m deselect
    def pytest_collection_modifyitems(
        self, session: pytest.Session, items: list[pytest.Item]
    ) -> None:
        cases = Cases.from_parent(session, name=_ROOT, nodeid=_ROOT, collection=self)
        items += session.genitems(cases)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.nodeid.startswith(f"{_ROOT}::"):
            self._reports[report.nodeid.removeprefix(f"{_ROOT}::")] = report

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        """Reports the score after the last test, since under xdist no worker sees every case."""
        loop = yield
        if loop.excinfo or hasattr(self._config, "workerinput"):
            return
        if faults := self._score_faults():
            session.testscollected += 1
            name, text = f"{_ROOT}::score", "\n".join(map(one_line, faults))
            report = pytest.TestReport(name, (_ROOT, None, "score"), {}, "failed", text, "call")
            self._config.hook.pytest_runtest_logreport(report=report)

    def _score_faults(self) -> list[str]:
        """Returns what the rules about the whole suite find, in a run that is green so far."""
        if not self._reports or any(each.failed for each in self._reports.values()):
            return []
        try:
            if any(_name_of(*case) not in self._reports for case in self.batches.all_cases):
                return []
            result, blocks = self.batches.run_whole()
        except PromptregError as error:
            return [str(error)]
        return blocks + result.errors


class Cases(pytest.Collector):
    def __init__(self, *, collection: Collection, **others: Any) -> None:
        super().__init__(**others)
        self._collection = collection

    def collect(self) -> Iterator[pytest.Item]:
        try:
            self._batches = self._collection.batches
        except PromptregError as error:
            raise self.CollectError(one_line(str(error))) from None
        if self._batches.linted.blocks:
            page = Page()
            show_result(page, self._batches.linted)
            raise self.CollectError(str(page))
        self.root = self._collection.repository.root
        self._results: dict[tuple[str, str, str], CaseResult] = {}
        for pair in self._batches.pairs:
            for each in pair.cases:
                name = _name_of(pair.version.address, each.case.id)
                yield CaseItem.from_parent(self, name=name, version=pair.version, case=each.case)

    def result_of(self, item: "CaseItem") -> CaseResult:
        key = (item.version.prompt, item.version.name, item.case.id)
        if key not in self._results:
            # All selected cases go at once, so their calls overlap. An xdist worker cannot know
            # which of them will be its own.
            is_worker = hasattr(self.config, "workerinput")
            items = (
                [item]
                if is_worker
                else [each for each in self.session.items if isinstance(each, CaseItem)]
            )
            result = self._batches.run({(each.version.address, each.case.id) for each in items})
            self._results |= {(case.prompt, case.version, case.id): case for case in result.cases}
        return self._results[key]

    def blocks(self, item: "CaseItem", result: CaseResult) -> bool:
        if result.blocking:
            return True
        never_asked = result.evidence and result.evidence.target.run.never_asked
        if not never_asked or item.case.known_failure:
            return False
        return self._batches.never_starts(item.version.address)


class CaseItem(pytest.Item):
    def __init__(self, *, version: Version, case: Case, **others: Any) -> None:
        super().__init__(**others)
        self.version, self.case = version, case
        self.add_marker("promptreg")
        self.extra_keyword_matches |= {case.severity, case.category, *case.tags}

    @property
    def _cases(self) -> Cases:
        assert isinstance(self.parent, Cases)
        return self.parent

    def runtest(self) -> None:
        if self.case.skip:
            pytest.skip(one_line(self.case.skip))
        result = self._cases.result_of(self)
        if result.outcome == "error" or self._cases.blocks(self, result):
            page = Page(verbose=True)
            show_case(page, result, replies=True)
            pytest.fail(str(page), pytrace=False)
        if result.outcome == "fail":
            pytest.xfail(one_line("; ".join(filter(None, (result.excuse, *result.reasons)))))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self._cases.root / self.case.place.file, self.case.place.position[0] - 1, self.name

"""JUnit XML. Only what blocks is a failure, so a CI page agrees with the exit code."""

from typing import NamedTuple

from promptreg.gate.interface.versions import InterfaceChange
from promptreg.gate.verdict.field_result import FieldResult
from promptreg.gate.verdict.model_result import ModelResult
from promptreg.gate.verdict.result import CaseResult, Result
from promptreg.lint.linter import Finding
from promptreg.report import edits_text, interface, phrases, steps_text
from promptreg.report.escaping import markup, one_line
from promptreg.report.field_tables import accuracy_table, label_table


class _Test(NamedTuple):
    name: str
    element: str = ""  # failure, error, skipped, or nothing for a pass
    message: str = ""
    details: str = ""
    file: str = ""
    line: int = 0

    @property
    def content(self) -> str:
        """The details, after the reason, since GitLab does not show an element's `message`."""
        is_told = not self.element or self.details.startswith(self.message)
        return self.details if is_told else f"{self.message}\n{self.details}"


def _of_case(case: CaseResult) -> _Test:
    element = {"pass": "", "error": "error"}.get(
        case.outcome, "failure" if case.blocking else "skipped"
    )
    message = "; ".join(case.reasons)
    if case.outcome == "fail" and not case.blocking:
        message = f"fails without blocking ({case.excuse or case.exemption}): {message}"
    replies = (("input", case.input), ("was", case.base_reply), ("now", case.reply))
    details = [f"{name}: {text}" for name, text in replies if text is not None]
    details += edits_text.lines(case)
    details += (f"file: {phrases.attachment(each)}" for each in case.attachments)
    if case.steps and case.outcome == "fail":
        details.append(steps_text.as_text(case))
    details += [*(f"judge: {each}" for each in phrases.judge_reasons(case)), *case.warnings]
    return _Test(case.id, element, message, "\n".join(details), case.file, case.line)


def _of_model(model: ModelResult, summary: str) -> _Test:
    if model.result == "passed":
        return _Test(model.name, details=summary)
    element = {"blocked": "failure", "error": "error"}.get(model.result or "", "skipped")
    return _Test(model.name, element, summary.replace("\n", "; "))


def _of_field(field: FieldResult, scope: str) -> _Test:
    summary = ", ".join(
        f"{name}: {cell}" for name, cell in zip(*accuracy_table([field]), strict=True)
    )
    summary += f". {scope}" if scope else ""
    confusion = (
        f"expected {e.expected}, found {e.found or '(none)'}: {e.count}" for e in field.confusion
    )
    header, *rows = label_table(field) or [[]]
    labels = (", ".join(map(": ".join, zip(header, row, strict=True))) for row in rows)
    blocks = field.blocking or any(each.blocking for each in field.labels)
    element = "failure" if blocks else "" if field.checked else "skipped"
    return _Test(field.field, element, summary, "\n".join([summary, *confusion, *labels]))


def _of_finding(finding: Finding) -> _Test:
    name = f"{finding.file}:{finding.line} {finding.rule}"
    element = "failure" if finding.level == "error" else "skipped"
    details = f"{finding.source_line}\n{finding.remedy}"
    return _Test(name, element, finding.message, details, finding.file, finding.line)


def _of_change(change: InterfaceChange, advice: list[str]) -> _Test:
    name, element = f"{change.version}: {change.what}", "failure" if change.blocking else "skipped"
    lines = [interface.title(change), interface.used_by(change), *advice * change.blocking]
    details = "\n".join(filter(None, lines))
    return _Test(name, element, change.what, details, change.file, change.line)


def _suites(result: Result) -> dict[str, list[_Test]]:
    suites = {}
    if result.weakenings:
        element = "failure" if result.refuses_weakenings else "skipped"
        suites["the guard was weakened"] = [
            _Test(each.what, element, each.what, "", each.file, each.line)
            for each in result.weakenings
        ]
    for version in result.versions:
        cases = (case for case in result.cases_of(version) if case.change != "removed")
        suites[version.label] = list(map(_of_case, cases))
    for version in result.versions:
        if fields := result.fields_of(version):
            scope = phrases.accuracy_scope(version, result)
            suites[f"{version.label} fields"] = [_of_field(each, scope) for each in fields]
    if result.models:
        suites["models"] = [*map(_of_model, result.models, phrases.model_summaries(result))]
    if result.interface:
        suites["interface"] = [_of_change(each, result.advice) for each in result.interface]
    if result.lint:
        suites["lint"] = list(map(_of_finding, result.lint))
    if warnings := result.other_warnings:
        suites["warnings"] = [_Test(each, "skipped", each) for each in warnings]
    if notes := result.stand_in_notes:
        suites["notes"] = [_Test(each, "skipped", each) for each in notes]
    # A score rule or incomplete recordings can block with no case to show for it.
    wanted = {"blocked": "failure", "error": "error"}.get(result.result)
    if wanted and not any(test.element == wanted for tests in suites.values() for test in tests):
        suites["gate"] = [
            _Test("gate", wanted, phrases.verdict(result), "\n".join(result.errors + result.advice))
        ]
    return suites


def _counts(tests: list[_Test]) -> str:
    count = [test.element for test in tests].count
    return (
        f'tests="{len(tests)}" failures="{count("failure")}" errors="{count("error")}" '
        f'skipped="{count("skipped")}"'
    )


def render(result: Result) -> str:
    suites = _suites(result)
    everything = [test for tests in suites.values() for test in tests]
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f'<testsuites name="promptreg" {_counts(everything)}>',
    ]
    for name, tests in suites.items():
        lines.append(
            f'  <testsuite name="{markup(name)}" {_counts(tests)} timestamp="{result.timestamp}">'
        )
        for test in tests:
            where = f' file="{markup(test.file)}" line="{test.line}"' if test.file else ""
            lines.append(
                f'    <testcase classname="{markup(name)}" name="{markup(test.name)}"{where}>'
            )
            tag = test.element or "system-out"
            message = f' message="{markup(one_line(test.message))}"' if test.element else ""
            lines += [f"      <{tag}{message}>{markup(test.content)}</{tag}>", "    </testcase>"]
        lines.append("  </testsuite>")
    return "\n".join([*lines, "</testsuites>", ""])

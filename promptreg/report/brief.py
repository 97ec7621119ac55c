"""A commit or a push that passes: what is new with the change, and one line for the rest.

People stop reading a hook that says the same things each time, and then miss what is new.
"""

from collections import Counter

from promptreg.gate.verdict.result import CaseResult, Result
from promptreg.report import phrases
from promptreg.report.escaping import one_line
from promptreg.report.interface import show_interface
from promptreg.report.terminal import Page
from promptreg.report.text import show_findings, show_weakenings
from promptreg.wording import dollars, plural, shorten, some

_MOST_CASES = 5


def show_result(page: Page, result: Result) -> None:
    if result.untouched:
        return
    show_weakenings(page, result)
    show_findings(page, [each for each in result.lint if each not in result.old_warnings])
    show_interface(page, result)
    news = [case for case in phrases.worst_first(result.cases) if case.news]
    for case in news[:_MOST_CASES]:
        _show_case(page, case)
    if rest := [case.id for case in news[_MOST_CASES:]]:
        page.prose(f"And {some(rest)}; --verbose shows all.")
    for warning in result.other_warnings:
        if warning not in result.old_warnings:
            page.prose(warning, label="warning: ", label_colour="yellow")
    if result.notes:
        page.line(" ".join(result.notes), "dim")
    verdict = phrases.verdict(result)
    colour = "green" if verdict == phrases.PASSED else "yellow"
    for error in result.errors[:1]:  # why it is deferred
        page.prose(error)
    page.line(verdict if result.deferred else f"{_summary(result)} {verdict}".strip(), colour)


def _show_case(page: Page, case: CaseResult) -> None:
    said = "; ".join(shorten(one_line(each), 200) for each in case.news[:3])
    text = f"{case.id}  {case.severity}  {case.file}:{case.line}  {said}"
    page.prose(text, label=f"{phrases.label(case):10} ", label_colour="yellow")


def _summary(result: Result) -> str:
    """Counts what ran, and what a whole report would have named."""
    versions, total = result.versions, result.summary
    labels = Counter(map(phrases.label, phrases.worst_first(result.cases)))
    parts = [plural(total.total, "case"), plural(total.calls, "call")] if versions else []
    parts += [dollars(total.cost_usd)] if total.cost_usd else []
    parts += filter(None, [phrases.changed_answers(result, versions)])
    parts += (
        phrases.counted(count, name)
        for name, count in labels.items()
        if name not in ("PASSED", "SKIPPED")
    )
    if old := len(result.old_warnings):
        parts.append(f"{plural(old, 'old warning')} (see `promptreg check`)")
    if total.total:
        sums = f"score {total.passed}/{total.ran}"
        parts.append(sums if versions[1:] else phrases.score(versions[0], result))
    title = some([each.label if versions[1:] else phrases.title(each) for each in versions], 3)
    return f"{title and title + ': '}{', '.join(parts)}." if parts else ""

"""The summary for a pull request or a job: the verdict, and how behaviour changed."""

from collections.abc import Iterable
from dataclasses import replace

from promptreg.gate.verdict.result import Result, VersionResult
from promptreg.gate.verdict.weakening import summed_up
from promptreg.lint.linter import Finding
from promptreg.report import interface, phrases
from promptreg.report.field_tables import Table, accuracy_table, confusion_table, label_table
from promptreg.report.markdown import cases
from promptreg.report.markdown.blocks import code, diff_block, folded, message, table_lines
from promptreg.report.markdown.sections import MOST_BYTES, MOST_ENTRIES, Section, fit, size
from promptreg.wording import plural, shorten, some

_MOST_OF_A_DIFF = 4_000
_MOST_OF_AN_ERROR = 400
_MOST_FIELDS = 40
_COUNTED = (
    cases.REGRESSED,
    cases.FAILING,
    cases.UNCHECKED,
    cases.FIXED,
    cases.UNRELIABLE,
    cases.FLAKY,
    cases.CHANGED,
    cases.AS_BEFORE,
    cases.KNOWN,
    cases.SKIPPED,
    cases.REMOVED,
)


def render(result: Result) -> str:
    if result.plan is not None:  # no case has run
        result = replace(result, cases=[], versions=[])
    groups, versions = cases.grouped(result), result.versions

    def of(*wanted: cases.Group) -> list[Section]:
        return [cases.section(group, groups, result) for group in wanted]

    old = (cases.AS_BEFORE, cases.KNOWN)
    with_news = [each for each in old if cases.unfolded(each, groups)]
    scores = (_score(each, result) for each in _changed_first(versions))
    weakened = (
        f"{message(each.what)} ({code(f'{each.file}:{each.line}')})"
        for each in summed_up(interface.other_weakenings(result), 20)
    )
    sections = [
        _list("### The guard was weakened\n\n", weakened, "weakening", unfolded=MOST_ENTRIES),
        _list("", (message(f"Also blocked: {each}.") for each in result.blocks[1:]), "reason"),
        _errors(result),
        _list("", scores, "score", unfolded=5),
        *map(_interface, interface.groups(result)),
        _models(result),
        *of(cases.REGRESSED),
        cases.steps(cases.REGRESSED, groups),
        *of(cases.FAILING),
        cases.steps(cases.FAILING, groups),
        *of(*with_news),
        *(cases.steps(each, groups) for each in with_news),
        *of(cases.UNCHECKED, cases.FIXED, cases.UNRELIABLE, cases.FLAKY),
        _accuracy(result),
        _list("### Warnings\n\n", map(message, result.other_warnings), "warning"),
        *of(cases.CHANGED, cases.WARNED, cases.SKIPPED, cases.REMOVED, cases.NEW),
        *of(*(each for each in old if each not in with_news)),
        _lint(result.lint),
        _prompt_diffs(versions),
        _attachments(result),
        _list("### Notes\n\n", _notes(result), "note"),
    ]
    opening = _opening(result, groups)
    return (opening + fit(sections, MOST_BYTES - size(opening))).rstrip("\n") + "\n"


def _opening(result: Result, groups: cases.Groups) -> str:
    headline = phrases.plan(result) or phrases.verdict(replace(result, blocks=result.blocks[:1]))
    counts = [phrases.counted(len(groups[each]), each.title) for each in _COUNTED if each in groups]
    counts += [plural(len(result.other_warnings), "warning")] if result.other_warnings else []
    lead = " ".join(filter(None, [_why_it_passed(result), ", ".join(counts) + "." * bool(counts)]))
    return f"## promptreg: {message(headline)}\n\n" + (lead and lead + "\n\n")


def _why_it_passed(result: Result) -> str:
    if result.result != "passed" or result.plan is not None:
        return ""
    if result.untouched:
        return "Nothing that promptreg reads has changed."
    summary = result.summary
    if summary.failed:
        return f"{summary.failed} of {plural(summary.ran, 'case')} failed, but no rule blocks that."
    if summary.skipped:
        return f"{summary.ran} of {plural(summary.total, 'case')} ran and passed."
    return "Every case that ran passed." if summary.ran else ""


def _list(head: str, items: Iterable[str], noun: str, unfolded: int = 10) -> Section:
    return Section(head, [f"- {item}\n" for item in items], noun, unfolded=unfolded)


def _short(error: str) -> str:
    return shorten(error, _MOST_OF_AN_ERROR)


def _errors(result: Result) -> Section:
    """Lists the errors in code blocks, since they may quote a server."""
    entries = [diff_block([("!", _short(each))]) + "\n" for each in result.errors[:MOST_ENTRIES]]
    return Section("", entries, "error", len(result.errors), unfolded=3)


def _changed_first(versions: list[VersionResult]) -> list[VersionResult]:
    return sorted(
        versions, key=lambda each: not each.diff and each.base_passed == each.tally.passed
    )


def _score(version: VersionResult, result: Result) -> str:
    against = f" against {code(version.against)}" if version.against else ""
    inactive = "" if version.active else " (not active)"
    score = phrases.score(version, result).replace("->", "\N{RIGHTWARDS ARROW}")
    return f"{code(version.label)}{against}{inactive}: {score}"


def _interface(group: interface.Group) -> Section:
    head = "".join(f"{each}\n\n" for each in (message(group.title), code(group.used_by)) if each)
    items = (
        f"{each.level.capitalize()} at {code(f'{each.file}:{each.line}')}: {message(each.what)}"
        for each in group.changes
    )
    return _list(f"### {head}", items, "change")


def _models(result: Result) -> Section:
    header, rows = table_lines(result.model_table) if result.models else ("", [])
    return Section(header, rows, "row")


def _table(table: Table) -> str:
    header, rows = table_lines(table)
    return header + "".join(rows) + "\n"


def _accuracy(result: Result) -> Section:
    """Lays out every version's accuracy, and only then the tables of confused labels."""
    accuracy: list[str] = []
    confusion: list[str] = []
    for version in _changed_first(result.versions):
        fields = sorted(result.fields_of(version), key=lambda each: not each.blocking)
        lead = f"In {code(version.label)}:\n\n" if len(result.versions) > 1 else ""
        scope = phrases.accuracy_scope(version, result)
        for start in range(0, len(fields), _MOST_FIELDS):
            table = _table(accuracy_table(fields[start : start + _MOST_FIELDS]))
            accuracy.append(lead + table + (scope and scope + "\n\n"))
        for field in (each for each in fields if each.correct < each.checked):
            tables = (confusion_table(field) if field.confusion else [], label_table(field))
            confusion += (lead + _table(each) for each in tables if each)
    head = "### Accuracy by field\n\n"
    return Section(head, accuracy + confusion, "table", unfolded=min(len(accuracy), 5))


def _lint(findings: list[Finding]) -> Section:
    errors_first = sorted(findings, key=lambda each: each.level != "error")
    entries = [
        f"{each.level.capitalize()} {code(each.rule)} at {code(f'{each.file}:{each.line}')}\n"
        + diff_block([("!", _short(each.message)), (" ", _short(each.remedy))])
        + "\n"
        for each in errors_first[:MOST_ENTRIES]
    ]
    return Section(f"### Lint ({len(findings)})\n\n", entries, "finding", len(findings), 10)


def _prompt_diffs(versions: list[VersionResult]) -> Section:
    entries = [
        folded("The diff of", each.label, _cut_diff(each.whole_diff), "diff")
        for each in versions
        if each.whole_diff
    ]
    return Section("### What was edited\n\n", entries, "diff", unfolded=10)


def _attachments(result: Result) -> Section:
    ids: dict[str, dict[str, None]] = {}
    for case in result.cases:
        for change in phrases.attachment_changes(case):
            ids.setdefault(change, {})[case.id] = None
    items = (f"{code(change)}, in {code(some([*own]))}" for change, own in ids.items())
    return _list("### Changed attachments\n\n", items, "attachment")


def _cut_diff(diff: str) -> str:
    rest = len(diff) - _MOST_OF_A_DIFF
    return diff if rest <= 0 else f"{diff[:_MOST_OF_A_DIFF]}\n(Left out: {rest:,} more characters.)"


def _notes(result: Result) -> Iterable[str]:
    yield from map(message, filter(None, (*result.notes, phrases.spending(result))))
    passing = [case for case in result.cases if case.outcome == "pass" and case.change != "new"]
    unknown = sum(case.base_reply is None for case in passing)
    if unknown and any(each.diff for each in result.versions):
        yield f"The base's reply to {plural(unknown, 'passing case')} is unknown."
    yield from _advice(result.advice)


def _advice(lines: Iterable[str]) -> list[str]:
    """Turns advice into items. An indented line is a command, and joins the sentence before it."""
    items: list[str] = []
    for line in lines:
        if line.startswith("  ") and items:
            items[-1] += f" {code(line.strip())}"
        else:
            items.append(message(line))
    return items

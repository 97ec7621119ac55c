"""Markdown for a pull request or a job summary."""

import re

from promptreg.gate.result import CaseResult, Result
from promptreg.report import phrases, steps_text
from promptreg.report.escaping import markdown, markup, one_line
from promptreg.report.field_tables import field_tables
from promptreg.report.model_table import model_table
from promptreg.wording import plural, shorten

# A comment on GitHub holds 65,536 characters.
_MOST_CHARACTERS = 55_000
_MOST_OF_A_MESSAGE = 600


def _with_code(message: str) -> str:
    """One of our own messages, with its `code` set as such."""
    return re.sub("&#96;(.+?)&#96;", r"<code>\1</code>", markdown(message))


def _table(header: list[str], rows: list[list[str]], room: int) -> list[str]:
    lines = ["| " + " | ".join(header) + " |", "|" + "---|" * len(header)]
    for number, row in enumerate(rows):
        line = "| " + " | ".join(map(markdown, row)) + " |"
        room -= len(line)
        if room < 0:
            return [*lines, "", f"And {len(rows) - number} more.", ""]
        lines.append(line)
    return [*lines, ""]


def _row(case: CaseResult) -> list[str]:
    why = "; ".join(filter(None, (*case.reasons, case.excuse, *case.warnings)))
    replies = (shorten(text or "", 200) for text in (case.base_reply, case.reply))
    name = phrases.label(case).capitalize() + (", blocks" if case.blocking else "")
    return [name, case.id, case.severity, shorten(why, 300), *replies]


def _transcripts(cases: list[CaseResult], room: int) -> list[str]:
    failed = [case for case in cases if case.outcome == "fail" and case.steps]
    lines: list[str] = []
    for number, case in enumerate(failed):
        # One line of HTML, so that no line of a message can end the block.
        steps = markup(steps_text.as_text(case, _MOST_OF_A_MESSAGE)).replace("\n", "&#10;")
        summary = f"<summary>The steps of <code>{markup(one_line(case.id))}</code></summary>"
        block = f"<details>{summary}<pre>{steps}</pre></details>"
        room -= len(block)
        if room < 0:
            rest = plural(len(failed) - number, "more case")
            return [*lines, f"The steps of {rest} are in the other formats.", ""]
        lines += [block, ""]
    return lines


def render(result: Result) -> str:
    lines = [f"## promptreg: {_with_code(phrases.plan(result) or phrases.verdict(result))}", ""]
    room = each_room = _MOST_CHARACTERS // (len(result.versions) + 1)
    if result.lint:
        rows = [[f.level, f"{f.file}:{f.line}", f.rule, f.message, f.remedy] for f in result.lint]
        lines += _table(["Level", "Where", "Rule", "Finding", "Remedy"], rows, room)
    if result.models:
        header, *rows = model_table(result)
        lines += _table([*map(markdown, header)], rows, room)
    for version in result.versions if result.plan is None else ():
        room = each_room
        lines += [f"### {markdown(phrases.title(version))}", ""]
        lines += [markdown(f"{plural(version.tally.total, 'case')}, {phrases.score(version)}"), ""]
        for header, *rows in field_tables(result.fields_of(version)):
            table = _table([*map(markdown, header)], rows, room // 4)
            lines += table
            room -= sum(map(len, table))
        notable = [
            case
            for case in phrases.worst_first(result.cases_of(version))
            if phrases.label(case) not in ("PASSED", "SKIPPED")
        ]
        if notable:
            table = _table(
                ["", "Case", "Severity", "Why", "Was", "Now"], [*map(_row, notable)], room
            )
            lines += table + _transcripts(notable, room - sum(map(len, table)))
        if version.diff:
            # One line of HTML, so that no line of the prompt can end the block.
            diff = markup(shorten(version.diff, room // 8)).replace("\n", "&#10;")
            lines += [
                f'<details><summary>The prompt\'s diff</summary><pre lang="diff">{diff}</pre>'
                "</details>",
                "",
            ]
    remarks = [
        *(f"Warning: {each}" for each in result.warnings),
        *result.notes,
        phrases.spending(result),
    ]
    remarks += [] if result.versions and result.plan is None else result.errors
    lines += [f"- {_with_code(each)}" for each in (*remarks, " ".join(result.advice)) if each]
    return "\n".join(lines).rstrip("\n") + "\n"

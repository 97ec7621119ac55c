"""What `accept` changed, for a terminal."""

import difflib
from dataclasses import replace

from promptreg.extensions.diagnosis.editing.accepting import Acceptance
from promptreg.extensions.diagnosis.editing.case_file import EditedFile
from promptreg.extensions.diagnosis.editing.splices import LINE_END, as_loaded
from promptreg.report.terminal import Page
from promptreg.report.text import show_advice, show_ending, show_findings
from promptreg.sequences import shared_start
from promptreg.wording import plural, shorten

_MOST_LINES = 40
_LONGEST_LINE = 400
_COLOURS = {"-": "red", "+": "green", "@": "dim"}


def show_acceptance(page: Page, report: Acceptance) -> None:
    show_findings(page, report.lint)
    for file in report.files:
        page.gap()
        _show_diff(page, file)
    show_ending(page, replace(report, advice=[]), passed="")
    for conclusion in report.conclusions:
        page.prose(conclusion, "green")
    show_advice(page, report.advice)


def _show_diff(page: Page, draft: EditedFile) -> None:
    before, after = (
        LINE_END.split(as_loaded(text).rstrip("\r\n")) for text in (draft.before, draft.after)
    )
    lines = list(difflib.unified_diff(before, after, n=1, lineterm=""))[2:]
    # A new column gives every row of a table a separator, which would hide the row that matters.
    if len(lines) > _MOST_LINES and len(before) == len(after):
        pairs = zip(before, after, strict=True)
        changed = [
            (old, new) for old, new in pairs if new not in (old, *(old + c for c in ",;\t|"))
        ]
        shown = [line for old, new in changed for line in (f"-{old}", f"+{new}")][:_MOST_LINES]
    else:
        shown = lines[:_MOST_LINES]
    page.line(draft.path, "bold")
    # A whole file may be on one line, so a long line is shown from near the first change.
    alike = _start_of_first_change(before, after)
    skipped = alike[:-40] if len(alike) > _LONGEST_LINE // 2 else ""
    for line in shown:
        sign, text = line[0], line[1:]
        if skipped and text.startswith(skipped):
            text = "..." + text.removeprefix(skipped)
        page.line(sign + shorten(text, _LONGEST_LINE), _COLOURS.get(sign, ""))
    if rest := len(lines) - len(shown):
        page.prose(f"And {plural(rest, 'more line')}; `git diff` shows all.", "dim")


def _start_of_first_change(before: list[str], after: list[str]) -> str:
    """Returns what the first line that differs still has in common."""
    for old, new in zip(before, after, strict=False):
        if old != new:
            return old[: shared_start(old, new)]
    return ""

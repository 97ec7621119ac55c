"""What `record` wrote, for a terminal."""

from promptreg.gate.recording.record import Recorded
from promptreg.report.terminal import Page
from promptreg.report.text import show_ending, show_findings
from promptreg.wording import plural


def show_recorded(page: Page, report: Recorded) -> None:
    show_findings(page, report.lint)
    for file in report.files:
        if report.errors and not (file.replies or file.changed):
            continue  # there is no such file
        as_before = "left as it was" if report.errors else "up to date"
        change = f"{file.added} added, {file.dropped} dropped" if file.changed else as_before
        page.line(f"{file.path}: {plural(file.replies, 'reply', 'replies')}, {change}")
    changed = any(each.changed for each in report.files)
    next_step = "Commit the recordings with `git add`." if changed else ""
    show_ending(page, report, plural(report.spent.calls, "call") + ".", passed=next_step)

"""The changes to interfaces, laid out alike for each format."""

from itertools import groupby
from typing import NamedTuple

from promptreg.gate.interface.versions import InterfaceChange
from promptreg.gate.verdict.result import Result
from promptreg.gate.verdict.weakening import Weakening
from promptreg.report.terminal import Page
from promptreg.wording import some

_MOST_SHOWN = 20


class Group(NamedTuple):
    """The changes to one version."""

    title: str
    changes: list[InterfaceChange]
    # Empty if no code is known to name the version.
    used_by: str


def groups(result: Result) -> list[Group]:
    by_version = (list(each) for _, each in groupby(result.interface, lambda each: each.version))
    return [Group(title(each[0]), each, used_by(each[0])) for each in by_version]


def title(change: InterfaceChange) -> str:
    if change.moving_from:
        return f"To move from {change.moving_from} to {change.version}"
    return f"The interface of {change.version}"


def used_by(change: InterfaceChange) -> str:
    subject = f"{change.moving_from} is " if change.moving_from else ""
    return f"{subject}used by {some(change.used_by)}" if change.used_by else ""


def other_weakenings(result: Result) -> list[Weakening]:
    """Leaves out a looser schema where it is shown as a break that `revision` allows."""
    allowed = [
        each
        for each in result.interface
        if each.level == "breaking" and not (each.blocking or each.moving_from)
    ]
    return [
        each
        for each in result.weakenings
        if not any(each.file == e.file and each.what.endswith(f": {e.what}") for e in allowed)
    ]


def show_interface(page: Page, result: Result) -> None:
    weakened = [each.what for each in result.weakenings]
    for heading, all_changes, callers in groups(result):
        # A looser rule is on the page already, as a weakening.
        changes = [
            e for e in all_changes if e.level != "warning" or not any(e.what in w for w in weakened)
        ]
        if not changes:
            continue
        page.gap()
        if not any(each.blocking for each in changes):
            page.prose(f"{heading}:", "bold")
        shown = changes if page.verbose else changes[:_MOST_SHOWN]
        for each in shown:
            label, colour = each.level.upper().ljust(11), "red" if each.blocking else "yellow"
            page.line(f"{each.file}:{each.line}  {each.what}", label=label, label_colour=colour)
        if len(shown) < len(changes):
            page.prose(f"And {len(changes) - len(shown)} more; --verbose shows all.")
        if callers:
            page.prose(callers, label="  ")

"""Looks at the index once more at the end of a commit's hook.

git reads it again after the hook, so what was checked may not be what is committed.
"""

from collections.abc import Collection

from promptreg.gate.prepare import Prepared
from promptreg.gate.verdict.remarks import Remark
from promptreg.snapshot import early_exit, states
from promptreg.suite.callers import spelling
from promptreg.wording import some


def recheck_index(
    prepared: Prepared, staged: Collection[str] = (), *, may_exit_early: bool = True
) -> list[Remark]:
    """Blocks if more than `staged` has changed. If nothing has, leaves the early exit its note."""
    if prepared.scope.occasion != "commit":
        return []
    checked = prepared.scope.target
    # A key may be in a file that the early exit does not watch, and must block the next try too.
    has_key = any(each.rule == "secret" and each.level == "error" for each in prepared.findings)
    leaves_note = may_exit_early and not (prepared.lacks_project or has_key)
    arguments = prepared.options.early_exit_for if leaves_note else None
    places = checked.footprint
    # Listed before the comparison, which then vouches for the listing.
    listing = early_exit.listing_of(places) if arguments else None
    now = states.index(checked.repository, prepared.scope.base)
    # Another project's hook may have passed while this one was still to run.
    changed = now.changed_from(checked, [*places, *early_exit.watched_places()])
    if by_others := [path for path in changed if path not in staged]:
        return [
            Remark("block", f"{some(by_others)} changed in the index during the check"),
            Remark("advice", "Commit again, so that what is staged now is checked."),
        ]
    if arguments and not changed:
        sought = prepared.target.suite.left_to_code
        signs = prepared.code_review.watch if prepared.code_review else ()
        early_exit.remember(arguments, places, listing, spelling(sought) if sought else "", signs)
    return []

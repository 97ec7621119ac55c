"""git reads the index again after the hook, so what was checked may not be what is committed."""

from promptreg.gate.verdict.result import Result
from promptreg.snapshot import early_exit, states
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import some


def require_same_index(checked: Snapshot, result: Result, arguments: list[str] | None) -> None:
    """Blocks if it has changed. If not, leaves the early exit a note for any `arguments`."""
    places = checked.footprint
    # Listed before the comparison, which then vouches for the listing.
    listing = early_exit.listing_of(places) if arguments else None
    now = states.index(checked.repository)
    # Another project's hook may have passed while this one was still to run.
    changed = now.changed_from(checked, [*places, *early_exit.watched_places()])
    if by_others := [path for path in changed if path not in result.staged]:
        result.untouched = False
        result.blocks.append(f"{some(by_others)} changed in the index during the check")
        result.advice = ["Commit again, so that what is staged now is checked."]
    elif arguments and not changed:
        early_exit.remember(arguments, places, listing)

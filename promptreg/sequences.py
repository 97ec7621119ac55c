"""Compares texts and lists item by item."""

from collections.abc import Sequence


def shared_start(old: Sequence[object], new: Sequence[object]) -> int:
    """Counts the items that both begin with."""
    differing = (at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differing, min(len(old), len(new)))

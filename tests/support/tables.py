"""Tables of examples in which each row has a name and each cell a label."""

from typing import NamedTuple

import pytest


class Row(NamedTuple):
    name: str
    cells: dict


def row(name, /, **cells):
    return Row(name, cells)


def table(*rows):
    """Runs a test once for each row, with the row's cells as its arguments."""
    labels = tuple(rows[0].cells)
    for each in rows:
        if each.cells.keys() != set(labels):
            raise ValueError(f"the row {each.name!r} must have exactly the cells {labels}")
    return pytest.mark.parametrize(
        labels,
        [pytest.param(*(each.cells[label] for label in labels), id=each.name) for each in rows],
    )

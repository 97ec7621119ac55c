"""Numbers as spreadsheets write them."""

import random

import pytest

from promptreg.checks import sheet_spellings


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("$1,204.50", 1204.5),
        ("12,50\xa0\u20ac", 12.5),
        ("0,500", 0.5),
        ("1,204,500", 1204500),
        ("$12", 12),
        *((each, -12.5) for each in ("(12.50)", "($12.50)", "-$12.50", "$-12.50", "\u221212,5")),
        *((each, None) for each in ("12,000", "$1.040", "19%", "007", "(12", "(-1)", "1$2", "$")),
    ],
)
def test_a_cell_is_a_number_only_if_it_has_one_reading(cell, number):
    assert sheet_spellings.number_in(cell) == number


def test_any_cell_is_read_or_doubted():
    chance = random.Random(0)
    for _ in range(3000):
        cell = "".join(chance.choices("0011223,.$()-+% E", k=chance.randrange(8)))
        is_clear = sheet_spellings.number_in(cell) is not None or sheet_spellings.could_be_either(
            cell
        )
        assert sheet_spellings.number_doubt(cell, 1) or is_clear

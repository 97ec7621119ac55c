"""Seeded properties of the readers of typed and spreadsheet text."""

import random
from datetime import date, timedelta

import yaml

from promptreg.checks.sheet_spellings import date_cells, days_in
from promptreg.parsing.findings import Source
from promptreg.parsing.yaml_slips import slips
from promptreg.parsing.yaml_writer import to_yaml

WORDS = ["order", "#12", "#tag", "#", "-x", "-", "é", "😀", "a,", "“b”", "C#"]


def test_what_a_program_writes_on_one_line_has_no_slip():
    chance = random.Random(1)
    for _ in range(300):
        one, other = (" ".join(chance.choices(WORDS, k=chance.randint(1, 5))) for _ in "ab")
        case = {"input": one, "checks": [{"not_contains": [one, other]}, {"contains": other}]}
        assert not list(slips(Source("a.yaml", to_yaml(case)))), case


def test_a_text_that_yaml_cuts_at_a_close_sign_is_named():
    chance = random.Random(2)
    for _ in range(300):
        text = " ".join(["Go", *chance.choices(["é", "😀", "C#", "#12", "#tag"], k=3)])
        written = chance.choice(["\n", "\r"]).join(["id: é😀", f"input: {text}", ""])
        is_cut = yaml.safe_load(written)["input"] != text
        assert len(list(slips(Source("a.yaml", written)))) == is_cut, written


def test_a_respelt_date_is_never_taken_for_another_day():
    chance = random.Random(3)
    forms = ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%A, %B %d, %Y"]
    for form in forms * 30:
        days = [date(2000, 1, 1) + timedelta(chance.randrange(15_000)) for _ in range(3)]
        read = date_cells(day.strftime(form) for day in days)
        for day in days:
            cell = day.strftime(form)
            assert str(day) in days_in(cell)
            assert read[cell].day == str(day) if cell in read else len(days_in(cell)) == 2

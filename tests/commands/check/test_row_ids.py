"""Case files with no ids."""

import random

import pytest

from promptreg.suite.row_ids import RowIds
from tests.support.project import CASES, SYSTEM

FAQ = "tests/fixtures/faq.csv"
ROWS = ["refunds,refunds,", "refunds,About,", "where is my old parcl now,tomorrow,"]


def table(rows):
    return "\n".join(["input,contains,known_failure", *rows, ""])


@pytest.fixture
def faq(shop):
    (shop.path / CASES).unlink()
    shop.write(FAQ, table(ROWS))
    shop.run("record")
    return shop.save()


def test_rows_guard_the_prompt(faq):
    faq.append(SYSTEM, "IGNORE refunds\n")
    first, second = faq.changed().blocking
    assert first.startswith("faq-") and second == f"{first}-2"


def test_sorting_the_rows_changes_nothing(faq):
    faq.write(FAQ, table(reversed(ROWS)))
    report = faq.changed("--no-weakening")
    assert (report.code, report["weakenings"], report["summary"]["calls"]) == (0, [], 0)


def test_a_reworded_row_is_the_same_case_and_another_row_is_not(faq):
    faq.write(FAQ, table(ROWS).replace("parcl", "parcel"))
    report = faq.changed()
    assert report.code == 0 and list(report.by_id("change").values()) == ["unchanged"]
    assert report.warns("with another input")
    faq.write(FAQ, table(ROWS).replace("where is my old parcl", "can I pay"))
    report = faq.changed()
    assert report.code == 1 and sorted(report.by_id("change").values()) == ["new", "removed"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (FAQ, "input,equals\nx,About x.\nx,old\n"),
        (
            "tests/fixtures/faq.jsonl",
            '{"input": "y", "checks": [{"equals": "About y."}]}\n'
            '{"input": "x", "checks": [{"equals": "old"}]}\n',
        ),
    ],
)
def test_accept_keeps_the_id(shop, name, content):
    shop.write(name, content)
    (failing,) = shop.check().blocking
    assert shop.run("accept", failing, "--why=It is being rewritten").code == 0
    assert shop.run("accept", failing, "--update").code == 0
    assert shop.check().case(failing)["outcome"] == "pass"


@pytest.mark.parametrize(
    ("content", "rules"),
    [
        ("Our FAQ\nDate:,today\ninput,contains\na,a\nb,b\nTotal,2\n", []),
        ("input,contains\na,a\n,b\n,c\n", ["spreadsheet"] * 2),
        ("apples,a\ninput,contains\nzoos,z\n", ["spreadsheet"]),
        ("id,input,contains\na,a,a\n,b,b\n", ["missing-key"]),
    ],
)
def test_what_a_sheet_has_damaged_is_still_named(shop, content, rules):
    shop.write(FAQ, content)
    assert [each[0] for each in shop.json("lint").findings] == rules


def test_a_row_that_only_looks_like_a_total_is_a_case(shop):
    shop.write(FAQ, "input,contains\nsum,12\nb,b\n")
    shop.write("tests/fixtures/more/faq.csv", "input,contains\nb,About\nc,c\n")
    assert shop.check("--case=faq-*")["summary"]["total"] == 4


def test_an_id_depends_only_on_what_the_row_asks():
    draw = random.Random(1)
    questions = [f"q{draw.randrange(60)}" for _ in range(100)]

    def ids():
        made = RowIds("my faq", ["input"])
        draw.shuffle(questions)
        rows = ({"input": each, "vars": {"note": draw.random()}} for each in questions)
        return {made.next(row): row["input"] for row in rows}

    first = ids()
    assert len(first) == len(questions) and first == ids()
    assert RowIds("my faq", ["input"]).next({"input": "a"}) == "my-faq-e2d7a7e6"

"""The rows of a case's fields, where `expected` has a list of objects."""

import json
import re

import pytest

from tests.support.project import SYSTEM, case

KEYS = ("item", "expected", "base_found", "found", "base_correct", "correct")


def items(*quantities):
    return {"items": [{"sku": sku, "qty": qty} for sku, qty in zip("AB", quantities, strict=False)]}


def rows(project, server, old, new):
    server.answer = lambda call: json.dumps(items(*(new if "Edited" in call.system else old)))
    project.set_up(server, [case("a", checks=[], expected=items(1, 5), severity="low")])
    project.save().write(SYSTEM, "Edited.")
    fields = project.check("--report", "report.html").case("a")["fields"]
    return {each["field"]: each for each in fields}


@pytest.mark.parametrize(
    ("old", "new", "row"),
    [
        ((1, 5), (1, 1), ("items[1].qty", "5", "5", "1", True, False)),
        ((1, 1), (1, 5), ("items[1].qty", "5", "1", "5", False, True)),
        ((2, 2), (1, 3), ("items[1].qty", "5", "2", "3", False, False)),
        ((1, 5), (1,), ("items[1].qty", "5", "5", None, True, False)),
        ((1, 5), (1, 5), ("items[0].qty", "1", "1", "1", True, True)),
    ],
)
def test_a_row_shows_the_item_that_is_wrong(project, server, old, new, row):
    fields = rows(project, server, old, new)
    assert tuple(fields["items.qty"][key] for key in KEYS) == row
    assert (fields["items"]["base_correct"], fields["items"]["correct"]) == row[-2:]


@pytest.mark.parametrize(
    ("old", "cells"), [((1, 5), "items[1].qty 5 5 1"), ((7, 5), "items[1].qty 5 items[0].qty: 7 1")]
)
def test_the_page_names_the_item(project, server, old, cells):
    rows(project, server, old, (1, 1))
    assert cells in " ".join(re.sub(r"<[^<>]*>", " ", project.read("report.html")).split())

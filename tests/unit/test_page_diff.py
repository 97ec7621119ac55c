"""The diff of an edit loses nothing, and a page reads it back as it was meant."""

import random

import pytest

from promptreg.prompts.diff import unified
from promptreg.report.html.diff import read


def lines(was, now):
    (part,) = read(unified([("a", was, now)])).parts
    return [(line.sign, line.text) for line in part.lines]


def test_a_line_of_text_is_never_taken_for_a_header():
    was, now = "-- a\n@@ -1 +1 @@\n", "++ b\n@@ -1 +1 @@\n"
    assert lines(was, now) == [("-", "-- a"), ("+", "++ b"), (" ", "@@ -1 +1 @@")]


@pytest.mark.parametrize(("was", "now", "sign"), [("a", "a\n", "+"), ("a\n", "a", "-")])
def test_a_final_newline_is_shown(was, now, sign):
    assert lines(was, now) == [(" ", "a"), (sign, "(a final newline)")]


def test_line_ends_are_shown_only_if_they_changed():
    assert lines("a\r\nb\r\n", "a\r\nc\r\n") == [(" ", "a"), ("-", "b"), ("+", "c")]
    assert lines("a\r\n", "a\n")[:2] == [("-", "a\r"), ("+", "a")]


def test_texts_that_differ_have_a_diff_and_its_lines_survive():
    draw = random.Random(0)
    pieces = ["a", "b c", "\n", "\n", "\r\n", "\r", "-- ", "++ ", "\u2028", " "]
    for _ in range(2000):
        was, now = ("".join(draw.choices(pieces, k=draw.randrange(6))) for _ in "ab")
        diff = unified([("a", was, now)])
        assert bool(diff) == (was != now), (was, now)
        if diff:
            written = [each for each in diff.split("\n")[2:] if not each.startswith("@@")]
            assert [sign + text for sign, text in lines(was, now) if sign != "@"] == written

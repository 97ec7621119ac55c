"""Word differences, marks and the store of long values. None may alter a text."""

import random

import pytest

from promptreg.report.differences import differences, quick_differences
from promptreg.report.html.marks import Mark, Span, spans
from promptreg.report.html.store import LongValues


def changed(before, after):
    found = differences(before, after)
    return [before[a:b] for a, b in found.old], [after[a:b] for a, b in found.new]


@pytest.mark.parametrize(
    ("before", "after", "old", "new"),
    [
        ("It ships on Monday.", "It ships on Friday.", ["Monday"], ["Friday"]),
        ('{"a":"x","bb":1}', '{"a":"x","bb":2}', ["1"], ["2"]),
        ("退款需要五天。", "退款需要七天。", ["五"], ["七"]),
        ("", "Hello there", [], ["Hello there"]),
        ("ha " * 9000 + "x" + " ha" * 9000, "ha " * 9000 + "y" + " ha" * 9000, ["x"], ["y"]),
    ],
    ids=["prose", "json", "chinese", "empty", "repetitive"],
)
def test_changed_words(before, after, old, new):
    assert changed(before, after) == (old, new)


def test_scattered_edits_of_a_long_text_are_found_exactly():
    draw = random.Random(0)
    words = [f"w{draw.randrange(500)}" for _ in range(30_000)]
    edited = ["NEW" if number % 1000 == 7 else word for number, word in enumerate(words)]
    edited[15_500:15_500] = ["MORE"] * 2000
    old, new = changed(" ".join(words), " ".join(edited))
    assert old == words[7::1000]
    assert new == ["NEW"] * 16 + [" ".join(["MORE"] * 2000)] + ["NEW"] * 14


def test_what_is_left_unmarked_is_the_same_on_both_sides():
    draw = random.Random(0)
    for _ in range(100):
        words = draw.choices(["aa", "bb", "cc", "dd", ",", "é"], k=draw.choice([5, 50, 800]))
        edited = [draw.choice(["", "xx", "aa bb"]) if draw.random() < 0.1 else w for w in words]
        texts = " ".join(words), " ".join(edited)
        *ranges, note = differences(*texts)
        kept = [
            " ".join(s.text for s in spans(text, [Mark(*r, "added") for r in own]) if not s.style)
            for text, own in zip(texts, ranges, strict=True)
        ]
        assert note or kept[0].split() == kept[1].split()


def test_a_quick_comparison_marks_words_or_else_sentences():
    was = " ".join(f"Rule {number} holds on day {number}." for number in range(900))

    def quickly(now):
        return [now[start:end] for start, end in quick_differences(was, now).new]

    edited = was.replace("holds on day 77.", "ends on day 77.").replace("day 800.", "no day 800.")
    assert quickly(edited) == ["ends", "no"]
    assert quickly(was.replace("7 holds", "7 ends"))[:2] == [
        "Rule 7 ends on day 7.",
        "Rule 17 ends on day 17.",
    ]
    assert "Most sentences" in quick_differences(was, was.replace("holds", "ends")).note


def test_no_span_ends_inside_a_line_end():
    assert spans("a\r\nb", [Mark(0, 2, "broke")]) == [Span("a", "broke"), Span("\r\nb")]


def test_a_lack_of_marks_is_explained():
    assert "white space" in differences("a b", "a\nb").note
    assert "little in common" in differences("one " * 50, "two " * 50).note


def test_a_broken_check_wins_over_a_change():
    marks = [Mark(0, 4, "added"), Mark(2, 5, "broke"), Mark(3, 6, "broke")]
    assert spans("abcdefg", marks) == [Span("ab", "added"), Span("cdef", "broke"), Span("g")]


def test_pieces_add_up_to_the_text():
    draw, store = random.Random(0), LongValues()
    parts = ["x" * 700, "A line.\n" * 100, "x" * 1500, "short. ", "\\n", "\n"]
    for _ in range(300):
        store.enter_case({"a": draw.choice(parts), "b": [draw.choice(parts)]})
        text = "".join(draw.choices(parts, k=draw.randint(0, 6)))
        assert "".join(store.pieces(text)) == text

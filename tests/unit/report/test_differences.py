"""How much two replies differ, and the excerpts that show it."""

import random

from promptreg.report.differences import distance, excerpts

WORDS = [f"w{number}" for number in range(2000)]


def changed(**replacements):
    return " ".join(replacements.get(word, word) for word in WORDS)


def test_distance_grows_with_the_change_and_sees_order():
    text = "a refund takes five to seven days"
    others = [text.replace(" ", "\n"), text + " now", "days seven to five takes refund a"]
    same, near, far = (distance(text, other) for other in others)
    assert 0 == same < near < far == 1


def test_a_late_insertion_is_shown_with_its_neighbours_alone():
    assert excerpts(changed(), changed(w900="not w900")) == (
        "... w895 w896 w897 w898 w899 w900 w901 w902 w903 w904 ...",
        "... w895 w896 w897 w898 w899 not w900 w901 w902 w903 w904 ...",
        False,
    )


def test_differences_that_are_not_shown_are_told():
    _, now, has_more = excerpts(changed(), changed(w0="A", w50="B", w100="C", w150="D"))
    assert has_more and [letter in now for letter in "ABCD"] == [True, True, True, False]
    _, now, has_more = excerpts(changed(), changed(w0="A", w1999="B"))
    assert not has_more and now.startswith("A w1 ") and now.endswith(" w1998 B")


def test_a_space_alone_and_an_empty_text_are_shown():
    was, now, _ = excerpts(changed(w900="a,b"), changed(w900="a, b"))
    assert "a,b" in was and "a, b" in now
    assert excerpts("", changed()).was == ""


def test_text_without_spaces_is_cut_around_the_change():
    text = "ご注文の商品は本日発送いたしました。" * 20
    assert excerpts(text + "三日です", text + "五日です").now == "... しました。五日です"


def test_random_texts_that_differ_have_short_excerpts_that_differ():
    chance = random.Random(3)
    for _ in range(200):
        words = chance.choices(["a", "bb", "{", "漢", "5.7"], k=chance.randrange(1, 150))
        was = " ".join(words)
        words.insert(chance.randrange(len(words) + 1), "NEW")
        shown = excerpts(was, " ".join(words))
        assert "NEW" in shown.now and "NEW" not in shown.was and len(shown.now) < 450

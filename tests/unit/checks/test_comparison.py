"""Text that looks the same is the same, in every check of literal text."""

import json
import random
import subprocess
import sys

import pytest

from promptreg.checks import comparison
from promptreg.checks.words import count_words
from promptreg.replies.reply import Reply, ToolCall
from tests.unit.checks.support import status_of

JAPANESE = (
    "ご注文の商品は本日発送いたしました。到着まで三日ほどかかりますので、今しばらくお待ちください。"
)


def quoted(text):
    return json.dumps(text, ensure_ascii=False)


@pytest.mark.parametrize(
    ("reply", "text", "found"),
    [
        ("Sorry, I can\u2019t help with that.", "I can't", True),
        ("Sorry, I can't help with that.", "I can\u2019t", True),
        ("It takes 5\u20137 working days.", "5-7", True),
        ("Press \u201cSave\u201d now.", 'press "Save"', True),
        ("It takes 57 days.", "5-7", False),
        ("A well-known fact.", "\u2014", False),
        ("Yes \u2014 today.", "\u2014", True),
        ("Within 30\u00a0days.", "30 days", True),
        ("Within 30 days.", "30\u00a0days", True),
        ("Take 500\u202fmg.", "500 mg", True),
        ("The cafe\u0301 is open.", "café", True),
        ("The café is open.", "cafe\u0301", True),
        ("The cafe\u0301 is open.", "cafe", False),
        ("The cafe\u0301 is open.", "\u0301", True),
        ("Use the code SAVE\u200b20.", "SAVE20", True),
        ("Use the code SAVE20.", "\u200b", False),
        ("Send your résumé.", "resume", False),
        ("It is now\u00a0here.", "nowhere", False),
        ("It has 5 m².", "m2", False),
        ("A refund takes **5-7** working days.", "takes 5-7 working days", True),
        ("You get a *full* refund.", "full refund", True),
        ("- You get __a *full* and ***fast***__ refund.", "get a full and fast refund", True),
        ("> You get a _full\n> and fast_ refund.", "fast refund", True),
        ("A **5\u20137**\u00a0day wait.", "a 5-7 day", True),
        ("返金は**5日**以内です。", "5日以内", True),
        ("2*3*4 is 24.", "2*3*4", True),
        ("2*3*4 is 24.", "234", False),
        ("Use snake_case_names.", "snakecasenames", False),
        ("Write `a *b* c`.", "a b c", False),
        ("```\na *b* c\n```", "a b c", False),
        ("This is **bold**.", "**", True),
        ("This is plain.", "**", False),
        ("This is bold.", "**bold**", False),
        ("You get a full\nrefund.", "full refund", True),
        ("You get a **full**  \r\n  refund.", "a full refund", True),
        ("You get a full  refund.", "full refund", True),
        ("It is full\n\nRefunds", "full refund", False),
        ("One\n# Two", " #", False),
        ("a b", "a\nb", False),
        (r'{"n": "M\u00fcller"}', "Müller", True),
        (r'Here: {"n": "a full\nrefund \ud83d\ude00"}', "full refund \U0001f600", True),
        (r'{"n": "M\\u00fcller"}', "Müller", False),
        (r"Open C:\new", "C: ew", False),
        (r"Set api\_key.", "api_key", True),
        (r"Set `api\_key`.", "api_key", False),
        ("Card ****1234**** ok", "card 1234", False),
        ("Well\u2026 no", "well...", True),
        ("Well... no", "\u2026", False),
        ("\u0130PTAL", "iptal", True),
        ("\uff21\uff22\uff23", "ABC", False),
    ],
)
def test_a_text_is_found_or_not(reply, text, found):
    for kind in ("contains", "contains_any"):
        assert status_of(f"{kind}: {quoted(text)}", reply) == ("pass" if found else "fail")
    assert status_of(f"not_contains: {quoted(text)}", reply) == ("fail" if found else "pass")


@pytest.mark.parametrize(
    ("plain", "others"),
    [
        ("'", "\u2018\u2019\u201a\u201b\u2039\u203a\u02bc\u02bb\u055a\u05f3\u2032\uff07"),
        ('"', "\u201c\u201d\u201e\u201f\xab\xbb\u300c\u300d\u300e\u301d\u05f4\u2033\uff02"),
        ("-", "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u058a\u05be\ufe63\uff0d"),
        (" ", "\xa0\u1680\u2002\u2009\u202f\u205f\u3000"),
        ("", "\xad\u200b\u200d\u200e\u2060\ufeff\ufe0f"),
    ],
)
def test_each_language_s_marks_match_the_plain_one(plain, others):
    assert [comparison.fold(each) for each in others] == [plain] * len(others)


ODD = "It\u2019s **5\u20137**\u00a0days"


@pytest.mark.parametrize(
    ("check", "reply"),
    [
        ("contains: it's 5-7 days", ODD),
        ("equals: It's 5-7 days", ODD),
        ("one_of: [never, It's 5-7 days]", ODD),
        ("starts_with: It's 5-7", ODD),
        ("ends_with: 5-7 days", ODD),
        ("headings: It's 5-7 days", f"# {ODD}\nSoon."),
        ("section: It's 5-7 days, equals: Soon.", f"# {ODD}\nSoon."),
        ("at: $.a, equals: It's 5-7 days", json.dumps({"a": ODD})),
        ("equals: {a: [It's 5-7 days]}", json.dumps({"a": [ODD]})),
        (
            "tool_call: {name: f, arguments: {a: It's 5-7 days}}",
            Reply(tool_calls=(ToolCall("f", json.dumps({"a": ODD})),)),
        ),
    ],
)
def test_every_kind_compares_alike_unless_it_is_case_sensitive(check, reply):
    assert status_of(f"{{{check}}}", reply) == "pass"
    assert status_of(f"{{{check}, case_sensitive: true}}", reply) == "fail"


def test_the_base_s_reply_is_compared_alike():
    assert status_of("same_as_base: values", ODD, base="It's 5-7 days") == "pass"
    assert status_of("same_as_base: values", "It's 5-7 days", base=ODD) == "pass"
    assert status_of("same_as_base: values", "It's 57 days", base=ODD) == "fail"


@pytest.mark.parametrize(
    ("check", "reply"),
    [
        ('not_regex: "\u2014"', "Yes \u2014 today."),
        ("regex: 5-7", "5\u20137"),
        ("json: true", "{\u201ca\u201d: 1}"),
    ],
)
def test_patterns_and_json_stay_exact(check, reply):
    assert status_of(check, reply) == "fail"


def test_random_texts_equal_themselves_and_lose_only_marks():
    from promptreg.checks.emphasis import without_emphasis

    chance = random.Random(1)
    pieces = [
        *"\u0130\u0307\u2026*_`[]()<>#\\\n\r\0 -aé漢",
        "**",
        "\u2019",
        "\u0301",
        "\u200b",
        "\r\n",
        "    ",
    ]
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=chance.randrange(1, 16)))
        assert comparison.equals(text, text, exact=False)
        assert comparison.fold(comparison.fold(text)) == comparison.fold(text)
        assert comparison.unmarked(without_emphasis(text)) == comparison.unmarked(text)


def test_the_markdown_parser_is_imported_only_when_emphasis_could_decide():
    code = (
        "import sys; from promptreg.checks.comparison import contains\n"
        "assert not contains('A **full** refund', 'no refund', exact=False)\n"
        "assert 'markdown_it' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_japanese_paragraph_is_many_words():
    assert status_of("length: {unit: words, max: 5}", JAPANESE) == "fail"
    assert status_of("length: {unit: words, min: 8}", JAPANESE) == "pass"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It's a well-known fact.", 4),
        ("Это хорошо известный факт \u2014 да", 6),
        ("주문하신 상품을 발송했습니다", 3),
        ("Your order 今天已经发货 today", 6),
        ("我用iPhone拍照。", 3),
        ("สินค้าจัดส่งแล้ว", 4),
    ],
)
def test_words_are_counted_by_script(text, words):
    assert count_words(text) == words

"""Which part of a reply broke a check, or met it."""

import json
import random

import pytest

from promptreg.checks import comparison, json_spans, locating
from tests.unit.checks.support import results_of

ORDER = '{"items": [{"n": 1, "say": "fine"}, {"n": 12, "say": "so\\nbad"}], "bad": "bad"}'


def bracketed(reply, ranges):
    for start, end in sorted(ranges, reverse=True):
        reply = f"{reply[:start]}«{reply[start:end]}»{reply[end:]}"
    return reply


def located(find, status, check, marked, **more):
    reply = marked.replace("«", "").replace("»", "")
    (result,) = results_of(check, reply, **more)
    assert result.outcome.status == status
    return bracketed(reply, find(result.check, reply))


BROKEN = [
    ("{not_contains: [sorry, AI]}", "«Sorry», as an «ai», «sorry»."),
    ("{not_contains: Sorry, case_sensitive: true}", "«Sorry», sorry."),
    ('{not_contains: "can\'t go"}', "İ ß «CAN\u2019T\u00a0go»"),
    ("{not_contains: strasse}", "Die «Straße»."),
    ("{not_contains: cafe}", "cafe\u0301 or «cafe»"),
    ("{not_contains: café}", "«cafe\u0301» or cafe"),
    ("{not_contains: full refund}", "A **«full** refund»."),
    ("{not_contains: bad, section: Two}", "# One\r\nbad\r\n# Two\r\nso\r\n«bad»\r\n"),
    ("{not_contains: bad, at: '$.items[*].say'}", ORDER.replace("nbad", "n«bad»")),
    ("{not_regex: ['[0-9]+', x$]}", "«12» x and «345» «x»"),
    ("{count: {regex: '!', max: 1}}", "Hi«!» Yes«!»"),
    ("{count: {regex: '!', min: 2}}", "Hi!"),
    ("{length: {max: 2, unit: words}}", " one two «three four» "),
    ("{length: {max: 1, unit: lines}}", "one\n\n«two»"),
    ("{length: {max: 3}}", " abc«de»"),
    ("{length: {max: 2, unit: utf16}}", "😀«a»"),
    ("{starts_with: Dear}", " «Hello» there"),
    ("{ends_with: Bye.}", "See you «later.»\n"),
    ("{equals: yes}", "«no»"),
    ("{equals: yes}", "no " * 100),
    ("{range: {max: 5}, at: '$.items[*].n', every: true}", ORDER.replace("12", "«12»")),
    ("{equals: 1, at: $.a, fences: true}", '```json\n{"b": 2, "a": «2»}\n```'),
    ("{equals: 1, at: $.a}", "«Sure!» Here it is."),
    ("{equals: 1, at: $.a}", '{"b": 1}'),
    ("json", '{"a": «oops}»'),
    ("json", "«```json\n»{}«\n```»"),
    ("{schema: {items: {type: number}}}", '[1, «"2"», 3]'),
    ("{none_of: [{contains: one}, {regex: t.o}]}", "«one» «two» three"),
    ("{any_of: [{not_contains: one}, {contains: four}]}", "«one» two"),
    ("{contains: missing}", "Nothing to mark."),
]


@pytest.mark.parametrize(("check", "marked"), BROKEN)
def test_what_broke_a_check(check, marked):
    assert located(locating.breaking, "fail", check, marked) == marked


@pytest.mark.parametrize(
    ("expected", "marked"),
    [
        ("{items: [{n: 1}, {n: 2}], bad: bad, gone: 1}", ORDER.replace("12", "«12»")),
        ("food", "«travel»"),
        ("{a: 1}", "«Sorry.»"),
    ],
)
def test_the_wrong_fields(expected, marked):
    assert located(locating.breaking, "fail", "", marked, fields=f"expected: {expected}") == marked


@pytest.mark.parametrize(
    ("check", "marked"),
    [
        ("{contains: [5-7, days]}", "In «5\u20137» «Days»."),
        ("{contains_any: [x, days]}", "In 5 «days»."),
        ("{regex: '[0-9]+ days'}", "In «5 days»."),
        ("{any_of: [{contains: x}, {contains: days}]}", "In 5 «days»."),
        ("{not_contains: x}", "In 5 days."),
    ],
)
def test_what_met_a_check(check, marked):
    assert located(locating.meeting, "pass", check, marked) == marked


def test_a_text_has_a_place_whenever_the_checks_find_it():
    draw = random.Random(0)
    letters = [*"aAbßİé '\u2019-\u2013한\u00ad", "e\u0301", "**", "_", "ss", "\n"]
    found = 0
    for _ in range(3000):
        text, wanted = ("".join(draw.choices(letters, k=draw.randint(1, n))) for n in (20, 2))
        ranges = locating.occurrences(text, wanted, exact=False)
        assert bool(ranges) == comparison.contains(text, wanted, exact=False), (text, wanted)
        assert all(0 <= start < end <= len(text) for start, end in ranges)
        found += bool(ranges)
    assert found > 300


def test_a_path_leads_to_its_value_however_the_json_is_laid_out():
    draw = random.Random(0)
    for _ in range(300):
        value = inner = draw.choice([1.5, None, 'a"],}', [], {}])
        path = []
        for _ in range(draw.randint(0, 4)):
            key = draw.choice([1, "é:,", "0"])
            value = [{"x": "]"}, value, 2] if key == 1 else {"a": [1], key: value, "z": 0}
            path.insert(0, key)
        text = draw.choice(["%s", " %s\n", "```json\n%s\n```"]) % json.dumps(
            value, indent=draw.choice([None, 2]), ensure_ascii=draw.random() < 0.5
        )
        (start, end), nowhere = json_spans.values_at(text, [path, [*path, "gone"]])
        assert json.loads(text[start:end]) == inner and nowhere is None


@pytest.mark.parametrize("check", dict(BROKEN))
def test_any_reply_gives_places_within_it(check):
    draw = random.Random(check)
    replies = [marked.replace("«", "").replace("»", "") for _, marked in BROKEN]
    (result,) = results_of(check, "x")
    for reply in [*replies, "", " ", "[" * 5000, "\ud800", '{"a": 1, "a": 2}', "NaN", "``````"]:
        for text in (reply, reply[: draw.randint(0, len(reply))], reply + draw.choice(replies)):
            for find in (locating.breaking, locating.meeting):
                assert all(0 <= a <= b <= len(text) for a, b in find(result.check, text)), text

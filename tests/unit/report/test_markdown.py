"""Whatever a summary holds, it stays text and fits its room."""

import random
import re

from promptreg.report.markdown.blocks import code, diff_block, folded, message, table_lines
from promptreg.report.markdown.sections import Section, fit, size
from tests.support.summaries import Rendered

PIECES = [
    *'`|\\<>*_~[]()!#@$%&:/."\n a1',
    "```",
    "\n\n",
    "<b>",
    "</pre>",
    "http://",
    "GH-",
    "&#64;",
]


def test_random_text_stays_text_in_every_block():
    chance = random.Random(5)
    for _ in range(400):
        text = "x" + "".join(chance.choices(PIECES, k=chance.randrange(1, 14)))
        header, (row,) = table_lines([["a", "b"], [text, text]])
        for block in (code(text), diff_block([("+", text)]), folded("Of", "a", text), header + row):
            page = Rendered(block)
            assert page.is_inert and not page.tags & {"em", "strong"}, block
            shown = " ".join(page.text.split())
            assert " ".join(text.split()) in shown, block
        assert Rendered(f"- {message(text)}").is_inert, text


def test_a_command_in_a_message_can_be_copied():
    assert message("Run `git fetch origin a:b#1`.") == "Run `git fetch origin a:b#1`."


def test_no_address_is_left_for_github_to_link():
    assert "www." not in message("See www.example.com, or just www. today")


def test_random_sections_fit_and_account_for_every_entry():
    chance = random.Random(8)
    for _ in range(100):
        sections = [
            Section(
                "### Title\n\n",
                [f"- <{name}> {'é' * chance.randrange(width)}\n" for _ in range(count)],
                f"{name} item",
                unfolded=chance.randrange(10),
            )
            for name in "abcde"
            for count, width in [(chance.randrange(130), chance.choice([5, 100, 3000]))]
        ]
        room = chance.randrange(1_000, 60_000)
        written = fit(sections, room)
        assert size(written) <= room
        for name, section in zip("abcde", sections, strict=True):
            rest = re.findall(rf"Left out: (\d+) (?:more )?{name} item", written)
            assert written.count(f"<{name}>") + sum(map(int, rest)) == len(section.entries)

"""Fits the sections of a summary into one comment, and says what each had to leave out."""

from collections.abc import Sequence
from itertools import accumulate, takewhile

from promptreg.frozen import frozen
from promptreg.wording import plural

# A comment on GitHub holds 65,536 characters. This leaves room for what a CI job adds.
MOST_BYTES = 60_000
# However much room there is, nobody reads more of one section.
MOST_ENTRIES = 100


@frozen
class Section:
    # What stands before the entries. With no entry, the section is not shown.
    head: str
    # Markdown that ends in a newline, most important first.
    entries: Sequence[str]
    # What one entry tells of, such as "regressed case".
    noun: str
    # How many there are, if only the first were made into entries.
    total: int = 0
    # The entries after so many are folded away. A table cannot be folded in part.
    unfolded: int = MOST_ENTRIES

    def with_first(self, count: int) -> str:
        shown, folded = self.entries[:count][: self.unfolded], self.entries[self.unfolded : count]
        blocks = [self.head + "".join(shown)] if count else []
        if folded:
            summary = plural(len(folded), "more " * bool(shown) + self.noun)
            blocks += [f"<details><summary>{summary}</summary>", "".join(folded), "</details>"]
        if rest := (self.total or len(self.entries)) - count:
            more = plural(rest, "more " * bool(count) + self.noun)
            blocks.append(f"*Left out: {more}. The HTML and JSON reports have everything.*")
        return "".join(block.rstrip("\n") + "\n\n" for block in blocks if block)

    def within(self, room: int) -> str:
        sizes = accumulate(map(size, self.entries[:MOST_ENTRIES]))
        count = sum(1 for _ in takewhile(room.__ge__, sizes))
        while count and size(self.with_first(count)) > room:
            count -= 1
        return self.with_first(count)


def size(text: str) -> int:
    return len(text.encode())


def fit(sections: Sequence[Section], room: int = MOST_BYTES) -> str:
    """Joins the sections within `room`.

    Each has an equal share, and what the small ones leave goes to the large.
    """
    shown = [section for section in sections if section.entries]
    texts = [section.within(room) for section in shown]
    smallest_first = sorted(range(len(shown)), key=lambda at: size(texts[at]))
    for done, at in enumerate(smallest_first):
        texts[at] = shown[at].within(room // (len(shown) - done))
        room -= size(texts[at])
    return "".join(texts)

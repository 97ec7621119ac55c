"""One way in which a change makes the gate weaker. The field names are those of the JSON report."""

from collections.abc import Iterable, Iterator
from dataclasses import field

from promptreg.frozen import frozen
from promptreg.parsing.findings import Place
from promptreg.unreported import UNREPORTED
from promptreg.wording import plural, some

REFUSED = "the guard was weakened, under --no-weakening"


@frozen
class Weakening:
    what: str
    # In the base, if it is about something that the target no longer has.
    file: str
    line: int
    # For one of a case: what to call the case, what happened to it, and its name.
    of_case: tuple[str, ...] = field(default=(), repr=False, metadata=UNREPORTED)

    @classmethod
    def at(cls, place: Place, what: str) -> "Weakening":
        return cls(what, place.file, place.position[0])

    @classmethod
    def in_case(cls, place: Place, noun: str, change: str, name: str) -> "Weakening":
        return cls(f"{noun} {change}: {name}", place.file, place.position[0], (noun, change, name))


def summed_up(weakenings: Iterable[Weakening], most: int = 5) -> Iterator[Weakening]:
    """Joins the cases that were weakened alike, at the place of the first, and names `most`."""
    groups: dict[object, list[Weakening]] = {}
    for each in weakenings:
        groups.setdefault(each.of_case[:2] or each, []).append(each)
    for first, *others in groups.values():
        what = first.what
        if first.of_case:
            names = [each.of_case[2] for each in (first, *others)]
            what = f"{plural(len(names), first.of_case[0])} {first.of_case[1]}: {some(names, most)}"
        yield Weakening(what, first.file, first.line)

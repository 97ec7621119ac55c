"""Says how a new JSON Schema differs from an old one, for the code that reads what fits it."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from promptreg.checks.outcome import CheckError
from promptreg.gate.interface.shapes import KINDS, Document, Part, Shape, TooInvolved, shapes_of
from promptreg.gate.interface.witness import proven_break
from promptreg.parsing.findings import Pointer
from promptreg.wording import shorten, some

# Rules that are only told apart as the same or not, by the types that they apply to.
_PLAIN_RULES = {
    "string": ("pattern", "format"),
    "number": ("multipleOf",),
    "integer": ("multipleOf",),
    "array": ("uniqueItems", "minContains", "maxContains"),
    "object": ("dependentRequired", "dependentSchemas", "dependencies"),
}
_SCHEMA_RULES = ("not", "if", "then", "else", "contains", "propertyNames")
_GONE, _ABSENT = "no longer has", "may now be absent"
_Pair = tuple[tuple[Shape, ...], tuple[Shape, ...]]


class SchemaChange(NamedTuple):
    level: Literal["breaking", "warning"]
    says: str
    # Where it is in the new schema.
    pointer: Pointer = ()
    # The way to the value in a reply, such as (".lines", "[]", ".price").
    path: tuple[str, ...] = ()
    # The new schema takes a value here that the old one refused.
    loosens: bool = True
    # The field that may have taken the place of one that is gone.
    successor: str = ""

    def what(self, owner: str = "the reply") -> str:
        name = "".join(self.path).removeprefix(".")
        if self.says == _GONE:
            hint = f" (`{self.successor}` is new)" if self.successor else ""
            return f"{owner} {_GONE} `{name}`{hint}"
        return f"`{name}` in {owner} {self.says}" if name else f"{owner} {self.says}"


def schema_changes(old: Any, new: Any) -> list[SchemaChange]:
    """Lists the changes that can matter to a reader. A new field or a tighter bound is none."""
    if json.dumps(old, sort_keys=True) == json.dumps(new, sort_keys=True):
        return []
    try:
        before, after = (shapes_of([Document(each).root]) for each in (old, new))
        changes = _Comparison().settled(before, after)
    except (TooInvolved, RecursionError, CheckError):
        return [SchemaChange("warning", "has a changed schema that is too involved to compare")]
    if all(each.level == "warning" for each in changes) and (
        error := proven_break(old, new, after)
    ):
        changes.insert(0, _as_change(error, changes[0].pointer if changes else ()))
    return changes


def _as_change(error: Any, pointer: Pointer) -> SchemaChange:
    steps = list(error.absolute_path)
    says = "may now be null" if error.instance is None else "may now be of another type"
    if error.validator in ("required", "dependentRequired"):
        needed = error.validator_value
        if isinstance(needed, dict):
            needed = [each for key in error.instance for each in needed.get(key, ())]
        steps.append(next(each for each in needed if each not in error.instance))
        says = _ABSENT
    path = tuple("[]" if isinstance(each, int) else f".{each}" for each in steps)
    return SchemaChange("breaking", says, pointer, path)


class _Comparison:
    def __init__(self) -> None:
        self.found: dict[_Pair, list[SchemaChange]] = {}
        self.assumed: dict[_Pair, list[SchemaChange]] = {}

    def settled(self, old: list[Shape], new: list[Shape]) -> list[SchemaChange]:
        """Compares until nothing gets worse. Within itself, a pair has its last round's changes."""
        while True:
            changes = self.values(old, new)
            worse = {
                pair: each
                for pair, each in self.found.items()
                if _worst(each) > _worst(self.assumed.get(pair, []))
            }
            if not worse:
                return changes
            self.assumed, self.found = self.assumed | worse, {}

    def values(self, old: Iterable[Shape], new: Iterable[Shape]) -> list[SchemaChange]:
        pair = tuple(dict.fromkeys(old)), tuple(new)
        if pair not in self.found:
            self.found[pair] = self.assumed.get(pair, [])
            before, after = ([each for each in side if each.is_possible] for side in pair)
            self.found[pair] = _once_each(self._values(before, after)) if before else []
        return self.found[pair]

    def _values(self, old: list[Shape], new: list[Shape]) -> Iterator[SchemaChange]:
        if strange := [each for each in new if not _like(each, old)]:
            yield SchemaChange("breaking", _other_type(old, new, strange), _where(strange[0]))
        yield from _listed_values(old, new)
        objects = [[each for each in side if each.kind == "object"] for side in (old, new)]
        if all(objects):  # on their own, they may be a pair that has been compared already
            yield from (self._objects if objects == [old, new] else self.values)(*objects)
        for shape in (each for each in new if each.kind != "object"):
            unlisted = [each for each in _like(shape, old) if each.values is None]
            if shape.values is None or shape.values - _all_values(old):
                yield from _mildest(self._alike(each, shape) for each in unlisted)

    def _below(
        self, step: str, old: Iterable[Shape], new: list[Shape], holder: Shape
    ) -> Iterator[SchemaChange]:
        for each in self.values(old, new):
            yield each._replace(path=(step, *each.path), pointer=each.pointer or _where(holder))

    def _alike(self, old: Shape, new: Shape) -> Iterator[SchemaChange]:
        yield from self._rules(old, new)
        length = max(old.tuple_length, new.tuple_length)
        for index in range(length + 1 if new.kind == "array" else 0):
            step = f"[{index}]" if index < length else "[]"
            if new.bounds[0][0] <= index < min(old.tuple_length, old.bounds[0][0]):
                says = _ABSENT if new.item(index) else _GONE
                yield SchemaChange("breaking", says, _where(new), (step,))
            yield from self._below(step, old.item(index), new.item(index), new)

    def _objects(self, old: list[Shape], new: list[Shape]) -> Iterator[SchemaChange]:
        """Compares the members of two unions. Those that share their tags, such as `kind`, pair."""
        dropped = [each for each in old if not _sharing_tags(each, new)]
        added = [each for each in new if not _sharing_tags(each, old)]
        gone: list[SchemaChange] = []
        for shape in old:
            if heirs := _sharing_tags(shape, new) or added:
                gone += _gone_fields(shape, heirs, old)
            else:
                for name in shape.fields:
                    lost = _listed_values(shape.fields[name], _field_of(new, name))
                    yield from (c._replace(path=(f".{name}",)) for c in lost if not c.loosens)
        yield from gone
        for shape in new:
            layouts: dict[object, list[Shape]] = {}
            for each in _sharing_tags(shape, old) or dropped:
                layouts.setdefault((frozenset(each.fields), each.required), []).append(each)
            changes = _mildest(self._object(each, shape) for each in layouts.values())
            if not layouts:  # a further member, which takes nothing from the others
                changes = [each for each in self._object(old, shape) if each.loosens]
            yield from (each for each in changes if all(each.path != g.path for g in gone))

    def _object(self, old: list[Shape], new: Shape) -> Iterator[SchemaChange]:
        """Holds an object to what all of `old` promise."""
        yield from _mildest(self._rules(each, new) for each in old)
        for name in dict.fromkeys((*old[0].fields, *new.fields)):
            if name not in new.required and all(name in each.required for each in old):
                yield SchemaChange("breaking", _ABSENT, _where_field(new, name), (f".{name}",))
            if name in new.fields:
                before = [shape for each in old for shape in each.field(name)]
                yield from self._below(f".{name}", before, new.fields[name], new)
        for pattern in dict.fromkeys((None, *old[0].patterns, *new.patterns)):
            before = [shape for each in old for shape in each.field(pattern=pattern)]
            after = new.field(pattern=pattern)
            if after and not before:
                yield SchemaChange("warning", "may now have other fields", _where(new))
            yield from self._below(".*", before, after, new)

    def _rules(self, old: Shape, new: Shape) -> Iterator[SchemaChange]:
        for side, before, after in zip(("lower", "upper"), old.bounds, new.bounds, strict=True):
            if after < before:
                sign = 1 if side == "lower" else -1
                now = "none" if after[0] == -math.inf else sign * after[0]
                change = f"{sign * before[0]} is now {'allowed' if after[0] == before[0] else now}"
                yield SchemaChange("warning", f"has a looser {side} bound: {change}", _where(new))
        for keyword in () if new.values else (*_PLAIN_RULES.get(new.kind, ()), *_SCHEMA_RULES):
            rules = new.under(keyword)
            for rule in old.under(keyword):
                if not any([self._keeps(keyword, rule, each) for each in rules] or [_idle(rule)]):
                    says = f"has another `{keyword}`" if rules else f"has lost its `{keyword}`"
                    yield SchemaChange("warning", says, rules[0].pointer if rules else _where(new))

    def _keeps(self, keyword: str, old: Part, new: Part) -> bool:
        if keyword not in _SCHEMA_RULES:
            return _idle(old) or bool(old.written == new.written)
        before, after = shapes_of([old]), shapes_of([new])
        return not self.values(before, after) + self.values(after, before)


def _idle(rule: Part) -> bool:
    return rule.pointer[-1] == "uniqueItems" and not rule.written


def _where(shape: Shape, *keywords: str) -> Pointer:
    """Returns where one of the keywords is written, or else the shape."""
    found = [part for keyword in keywords for part in shape.under(keyword)] or shape.parts
    return found[0].pointer if found else ()


def _where_field(shape: Shape, name: str) -> Pointer:
    holders = (each for each in shape.under("properties") if each.has(name))
    return next(((*each.pointer, name) for each in holders), _where(shape, "properties"))


def _like(shape: Shape, others: Iterable[Shape]) -> list[Shape]:
    """Returns those of `others` whose type takes the values of `shape`."""
    kinds = ("integer", "number") if shape.is_whole else (shape.kind,)
    return [each for each in others if each.kind in kinds]


def _other_type(old: list[Shape], new: list[Shape], strange: list[Shape]) -> str:
    def named(shapes: list[Shape]) -> str:
        kinds = dict.fromkeys("integer" if each.is_whole else each.kind for each in shapes)
        articles = {"null": "", "object": "an ", "array": "an ", "integer": "an "}
        return " or ".join(articles.get(kind, "a ") + kind for kind in kinds)

    if {each.kind for each in new} >= set(KINDS):
        return "may now be of any type"
    if len(strange) < len(new):
        return f"may now be {named(strange)}"
    return f"is now {named(new)}, not {named(old)}"


def _all_values(shapes: Iterable[Shape]) -> set[str]:
    return {value for each in shapes for value in each.values or ()}


def _unmatched(these: list[Shape], those: list[Shape]) -> list[Shape]:
    """Returns the shapes whose type the other side has too, but only with listed values."""
    numbers = {"integer": "number"}
    limited: dict[str, bool] = {}
    for each in those:
        kind = numbers.get(each.kind, each.kind)
        limited[kind] = limited.get(kind, True) and each.values is not None
    return [e for e in these if e.kind != "null" and limited.get(numbers.get(e.kind, e.kind))]


def _listed_values(old: list[Shape], new: list[Shape]) -> Iterator[SchemaChange]:
    def listed(values: set[str]) -> str:
        return some([shorten(each, 40) for each in sorted(values)])

    wider, narrower = _unmatched(new, old), _unmatched(old, new)
    where = _where(next((e for e in new if e.values), new[0]), "enum", "const") if new else ()
    if any(each.values is None for each in wider):
        yield SchemaChange("warning", f"is no longer limited to {listed(_all_values(old))}", where)
    elif gained := _all_values(wider) - _all_values(old):
        yield SchemaChange("warning", f"may now be {listed(gained)}", where)
    if lost := _all_values(narrower) - _all_values(new):
        yield SchemaChange("warning", f"can no longer be {listed(lost)}", where, loosens=False)


def _field_of(shapes: list[Shape], name: str) -> list[Shape]:
    return [each for shape in shapes for each in shape.fields.get(name, ())]


def _sharing_tags(shape: Shape, others: list[Shape]) -> list[Shape]:
    """Returns the objects that no field with listed values tells apart from `shape`."""

    def differ(one: list[Shape], other: list[Shape]) -> bool:
        shape.parts[0].document.step()
        listed = all(each.values for each in (*one, *other))
        return bool(other) and listed and _all_values(one).isdisjoint(_all_values(other))

    return [
        other
        for other in others
        if not any(differ(own, other.fields.get(name, [])) for name, own in shape.fields.items())
    ]


def _gone_fields(old: Shape, heirs: list[Shape], union: list[Shape]) -> Iterator[SchemaChange]:
    gone = [name for name in old.fields if not _field_of(heirs, name)]
    new = [name for name in heirs[0].fields if not _field_of(union, name)]
    for number, name in enumerate(gone):
        successor = new[number] if len(new) == len(gone) else ""
        where = _where_field(heirs[0], successor)
        yield SchemaChange("breaking", _GONE, where, (f".{name}",), successor=successor)


def _worst(changes: Sequence[SchemaChange]) -> int:
    return max((1 + each.loosens + (each.level == "breaking") for each in changes), default=0)


def _mildest(choices: Iterable[Iterable[SchemaChange]]) -> list[SchemaChange]:
    """Returns the changes against the member of a union that fits best."""
    return min(map(list, choices), key=lambda each: (_worst(each), len(each)), default=[])


def _once_each(changes: Iterable[SchemaChange]) -> list[SchemaChange]:
    """Names each change by the shortest way to it, as a definition may be used in many places."""
    found: dict[object, SchemaChange] = {}
    for each in sorted(changes, key=lambda each: len(each.path)):
        found.setdefault((each.says, each.pointer, each.path[-1:]), each)
    return list(found.values())

"""Splits the difference between two versions into small changes, and builds any mixture of them."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any, NamedTuple

from promptreg.extensions.diagnosis.places import Stretch, place_of_addition, place_of_change
from promptreg.extensions.diagnosis.sentences import sentence_starts
from promptreg.parsing.findings import Place, Source
from promptreg.prompts.diff import message_names
from promptreg.prompts.prompt_template import MessageTemplate
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import PromptVersion
from promptreg.replies.settings import TEMPLATE_SETTINGS, Settings

_ADDRESS = ("provider", "base_url")


@dataclass(frozen=True)
class Edit:
    """One small change. The line is the new file's, unless the change only removes something."""

    file: str
    line: int
    before: str
    after: str


class _Slot(NamedTuple):
    old: Any
    new: Any
    edit: int | None = None


def _units(text: str) -> list[str]:
    lines = [line + "\n" for line in text.removesuffix("\n").split("\n")] if text else []
    return [line[a:b] for line in lines for a, b in pairwise([0, *sentence_starts(line), None])]


def _aligned(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int | None, int | None]]:
    """Pairs each item's index on both sides, with None where one side has no counterpart."""
    for _, i, old_end, j, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        while i < old_end or j < new_end:
            surplus = (new_end - j) - (old_end - i)
            if i == old_end or (
                surplus > 0 and _fits_later(old[i], new[j : j + min(surplus, 20) + 1])
            ):
                yield None, j
                j += 1
            elif j == new_end or (
                surplus < 0 and _fits_later(new[j], old[i : i + min(-surplus, 20) + 1])
            ):
                yield i, None
                i += 1
            else:
                yield i, j
                i, j = i + 1, j + 1


def _fits_later(text: str, candidates: Sequence[str]) -> bool:
    likeness = [SequenceMatcher(None, text.split(), each.split()).ratio() for each in candidates]
    return max(likeness) > likeness[0]


def _written(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _filling(settings: Settings) -> list[object]:
    return [settings.values.get(name) for name in TEMPLATE_SETTINGS]


class Difference:
    def __init__(self, base: PromptVersion, target: PromptVersion) -> None:
        self._base, self._target = base, target
        self.edits: list[Edit] = []
        old, new = base.texts, target.texts
        self._names = message_names(base, target)
        self._texts = {
            name: self._text_slots(old.get(name), new.get(name))
            for name in dict.fromkeys((*self._names, *new, *old))
        }
        self._messages = {name: self._message_slot(name) for name in self._names}
        self._defaults = self._slot(
            base.defaults,
            target.defaults,
            target.place,
            _written(base.defaults),
            _written(target.defaults),
        )
        self._settings = self._setting_slots(base.settings, target.settings)
        self._schema = self._schema_slot()
        self._tools = self._tool_slots()

    def _slot(self, old: Any, new: Any, place: Place, before: str, after: str) -> _Slot:
        if before == after:
            return _Slot(old, new)
        self.edits.append(Edit(place.file, place.position[0], before, after))
        return _Slot(old, new, len(self.edits) - 1)

    def _text_slots(self, base: Template | None, target: Template | None) -> list[_Slot]:
        """Splits two texts into slots. The last says whether the text ends with a newline."""
        sides = (base, target)
        units = [_units(template.text if template else "") for template in sides]
        lines, offsets, slots = [1, 1], [0, 0], []
        for indexes in _aligned(*units):
            old, new = (
                "" if index is None else side[index]
                for side, index in zip(units, indexes, strict=True)
            )
            shown = int(bool(new))
            template = sides[shown]
            place = template.place_of_line(lines[shown]) if template else Source("").start
            if base and target and target.spans and old and new and old != new:
                place = place_of_change(
                    Stretch(base, offsets[0], old), Stretch(target, offsets[1], new)
                )
            elif template and template.spans and old != new:
                stretch = Stretch(template, offsets[shown], new or old)
                place = place_of_addition(stretch, sides[1 - shown])
            slots.append(self._slot(old, new, place, old, new))
            offsets = [offsets[0] + len(old), offsets[1] + len(new)]
            lines = [lines[0] + old.count("\n"), lines[1] + new.count("\n")]
        present = [template for template in sides if template]
        old_end, new_end = (template.text.endswith("\n") for template in (present[0], present[-1]))
        place = present[-1].place_of_line(max(lines[1] - 1, 1))
        described = (
            "(a final newline)" if end else "(no final newline)" for end in (old_end, new_end)
        )
        return [*slots, self._slot(old_end, new_end, place, *described)]

    def _message_slot(self, name: str) -> _Slot:
        """Makes a slot for all of a message but its text: its role, and what code does to it."""
        found = [
            each for v in (self._base, self._target) for each in v.messages if each.name == name
        ]
        old, new = found[0], found[-1]
        shared = {f.marker for f in old.template.fields} & {f.marker for f in new.template.fields}
        same_settings = _filling(self._base.settings) == _filling(self._target.settings)

        def described(message: MessageTemplate) -> str:
            template = message.template
            facts = [message.role, *(step.identity for step in template.steps)]
            facts += (each.identity for each in template.fields if each.marker in shared)
            return ", ".join([*facts, template.style] if same_settings else facts)

        return self._slot(old, new, new.template.place_at(0), described(old), described(new))

    def _setting_slots(self, base: Settings, target: Settings) -> list[_Slot]:
        names = sorted({*base.values, *target.values} - {*_ADDRESS})
        slots = []
        for group in (_ADDRESS, *((name,) for name in names)):
            old, new = (
                {n: side.values[n] for n in group if n in side.values} for side in (base, target)
            )
            if old or new:
                place = (target if new else base).places[next(iter(new or old))]
                before, after = (
                    "".join(f"{k}: {_written(v)}" for k, v in s.items()) for s in (old, new)
                )
                slots.append(self._slot(old, new, place, before, after))
        return slots

    def _schema_slot(self) -> _Slot:
        old, new = self._base.schema, self._target.schema
        either = new or old
        if either is None:
            return _Slot(None, None)
        before, after = (
            _written({**each.wrapper, "schema": each.body} if each.wrapper else each.body)
            if each
            else ""
            for each in (old, new)
        )
        return self._slot(old, new, either.place, before, after)

    def _tool_slots(self) -> list[_Slot]:
        sides = (self._base.tools, self._target.tools)
        written = [[_written(tool.written) for tool in tools] for tools in sides]
        slots = []
        for i, j in _aligned(*written):
            old, new = None if i is None else sides[0][i], None if j is None else sides[1][j]
            before, after = "" if i is None else written[0][i], "" if j is None else written[1][j]
            if either := new or old:
                slots.append(self._slot(old, new, either.place, before, after))
        return slots

    def mixture(self, chosen: Collection[int]) -> PromptVersion:
        """Returns the base with only the chosen edits made."""

        def pick(slots: list[_Slot]) -> list[Any]:
            return [slot.new if slot.edit in chosen else slot.old for slot in slots]

        values = {name: value for group in pick(self._settings) for name, value in group.items()}
        settings = Settings(values, {})

        texts = {}
        for name, slots in self._texts.items():
            *units, final_newline = pick(slots)
            texts[name] = "".join(units) if final_newline else "".join(units).removesuffix("\n")

        def message(name: str) -> MessageTemplate:
            slot = self._messages[name]
            chosen: MessageTemplate = pick([slot])[0]
            old, new = slot.old.template, slot.new.template
            filled_as = chosen.template
            if _filling(self._base.settings) != _filling(self._target.settings):
                filled_as = new if _filling(settings) == _filling(self._target.settings) else old
            fields = {
                each.marker: each for each in (*old.fields, *new.fields, *chosen.template.fields)
            }
            template = replace(
                chosen.template,
                text=texts[name],
                style=filled_as.style,
                habits=filled_as.habits,
                fields=tuple(each for marker, each in fields.items() if marker in texts[name]),
                includes={
                    key: replace(each, text=texts[each.source.path])
                    for key, each in {**old.includes, **new.includes}.items()
                },
            )
            return chosen._replace(template=template)

        return replace(
            self._target,
            settings=settings,
            messages=tuple(message(name) for name in self._names if texts[name].strip()),
            defaults=pick([self._defaults])[0],
            schema=pick([self._schema])[0],
            tools=tuple(filter(None, pick(self._tools))),
        )

"""Compares the interfaces of two versions of a prompt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Literal

from promptreg.checks.case import Case
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Place
from promptreg.prompts.templates.errors import MissingVariable, TemplateError
from promptreg.prompts.version import PromptVersion
from promptreg.replies.messages import Tool
from promptreg.unreported import UNREPORTED

Level = Literal["breaking", "warning"]
# A change, where it is written, and what tells it from others whatever else has changed.
_Found = tuple[Level, str, Place, object]
_STAND_IN = "1"
_MOST_CALLS = 20


@dataclass(frozen=True)
class InterfaceChange:
    # The version's address, such as triage/v1.
    version: str
    level: Level
    what: str
    file: str
    line: int
    # The address of the version that callers would move from. Empty for an edit in place.
    moving_from: str = ""
    blocking: bool = False
    # The lines of code, as FILE:LINE, that name the version whose callers have to change.
    used_by: tuple[str, ...] = ()
    key: object = field(default=None, repr=False, metadata=UNREPORTED)


def changes_between(
    old: PromptVersion, new: PromptVersion, cases: Sequence[Case] = ()
) -> list[InterfaceChange]:
    """Lists what can matter to the callers of `old`, worst first. `cases` are examples of calls."""
    if old.damaged or new.damaged or old.content == new.content:
        return []
    found = (*_variables(old, new, cases), *_reply(old, new), *_tools(old, new))
    return [
        InterfaceChange(new.address, level, what, place.file, place.position[0], key=key or what)
        for level, what, place, key in sorted(found, key=lambda each: each[0] != "breaking")
    ]


def _variables(old: PromptVersion, new: PromptVersion, cases: Sequence[Case]) -> Iterator[_Found]:
    def place_of(name: str) -> Place:
        uses = (t.place_at(t.placeholders[name]) for t in new.templates if name in t.placeholders)
        return next(uses, new.place)

    required = _lacking(old, new, cases)
    for name in sorted(required):
        yield "breaking", f"the variable `{name}` is now required", place_of(name), None
    if any(each.habits.lenient for each in new.templates):
        for name in sorted(_lacking(_strict(old), _strict(new), cases) - required):
            what = f"the variable `{name}` is now printed, and is empty if a caller leaves it out"
            yield "warning", what, place_of(name), None


def _strict(version: PromptVersion) -> PromptVersion:
    messages = (
        each._replace(template=replace(template, habits=template.habits._replace(lenient=False)))
        for each, template in zip(version.messages, version.templates, strict=True)
    )
    return replace(version, messages=tuple(messages))


def _lacking(old: PromptVersion, new: PromptVersion, cases: Sequence[Case]) -> set[str]:
    """Finds what a call that suited `old` now lacks. Only rendering tells what may be left out."""
    given = ({n: v for n, v in case.vars.items() if n in old.variables} for case in cases)
    examples = {frozenset((n, bool(v)) for n, v in each.items()): each for each in given}
    starts = [{}, dict.fromkeys(old.variables, _STAND_IN), *islice(examples.values(), _MOST_CALLS)]
    names: set[str] = set()
    is_proven = False
    for call, suits_old in (_completed(old, each) for each in starts):
        if suits_old:
            whole, suits_new = _completed(new, call)
            names |= whole.keys() - call.keys()
            is_proven |= suits_new
    if not is_proven:
        strict = (each for each in new.templates if not each.habits.lenient)
        read = {name for each in strict for name in each.placeholders}
        names |= read - old.variables - new.defaults.keys()
    return names


def _completed(version: PromptVersion, variables: Json) -> tuple[Json, bool]:
    """Adds a stand-in for each variable that is missing, and says whether the version renders."""
    while True:
        try:
            version.render(variables)
        except TemplateError as error:
            if not isinstance(error, MissingVariable) or error.name in variables:
                return variables, False
            variables = variables | {error.name: _STAND_IN}
        else:
            return variables, True


def _reply(old: PromptVersion, new: PromptVersion) -> Iterator[_Found]:
    if old.schema and new.schema:
        yield from _of_schemas("the reply", old.schema.body, new.schema.body, new.schema.place)
    elif old.schema:
        place = old.schema.place if old.path == new.path else new.place
        yield "breaking", "the reply no longer has a schema", place, None


def _tools(old: PromptVersion, new: PromptVersion) -> Iterator[_Found]:
    before = {tool.name: tool for tool in old.tools}
    for tool in new.tools:
        if former := before.pop(tool.name, None):
            place, owner = tool.function_place.child("parameters"), f"a call to `{tool.name}`"
            yield from _of_schemas(owner, _parameters(former), _parameters(tool), place)
        else:
            yield "breaking", f"the tool `{tool.name}` is new", tool.place, None
    for name, tool in before.items():
        place = tool.place if old.path == new.path else new.place
        place = new.tools[0].place.source.start if new.tools else place
        yield "warning", f"the tool `{name}` is gone", place, None


def _parameters(tool: Tool) -> Json:
    """Returns the schema of a tool's arguments, which are an object whether it says so or not."""
    written = (tool.function or {}).get("parameters")
    return {"type": "object"} | (written if isinstance(written, dict) else {})


def _of_schemas(owner: str, old: Any, new: Any, place: Place) -> Iterator[_Found]:
    if repr(old) == repr(new):  # `==` takes true for 1
        return
    from promptreg.gate.interface.schemas import schema_changes

    for each in schema_changes(old, new):
        key = owner, each.path, each.says
        yield each.level, each.what(owner), place.child(*each.pointer), key

"""Compares the interfaces of two versions of a prompt."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from itertools import islice
from typing import Any, Literal

from promptreg.checks.case import Case
from promptreg.frozen import frozen
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Place
from promptreg.prompts.templates.errors import MissingVariable, TemplateError
from promptreg.prompts.templates.template import Template, style_named
from promptreg.prompts.version import PromptVersion
from promptreg.replies.messages import Tool
from promptreg.unreported import UNREPORTED

Level = Literal["breaking", "warning"]
# A change, where it is written, and what tells it from others whatever else has changed.
_Found = tuple[Level, str, Place, object]
_STAND_IN = "1"
_MOST_CALLS = 20
_FORMATS = ("off", "json", "schema", "strict")


@frozen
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
    old: PromptVersion,
    new: PromptVersion,
    cases: Sequence[Case] = (),
    is_loaded: Callable[[], bool] = bool,
) -> list[InterfaceChange]:
    """Lists what can matter to the callers of `old`, worst first. `cases` are examples of calls.

    `is_loaded` says whether they use `promptreg.load`, through which the settings reach them.
    """
    if old.damaged or new.damaged or old.content == new.content:
        return []
    parts = {
        "variables": _variables(old, new, cases),
        "schema": _reply(old, new),
        "tools": _tools(old, new),
    }
    in_code = old.beside_callers | new.beside_callers
    found = [each for name, part in parts.items() if name not in in_code for each in part]
    if new.name and (sending := list(_sending(old, new))) and is_loaded():
        found += sending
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
    for call in () if required else _calls(old, cases):
        whole, error = _completed(new, call, {})
        if error and whole == call and _completed(old, call, {}) == (call, None):
            place = next(
                (t.place_of_line(error.line) for t in new.templates if _fails(t, call)), new.place
            )
            yield "breaking", f"a call that worked now fails: {error}", place, None
            break
    optional = sorted(new.variables - old.variables - required - new.defaults.keys())
    if any(each.habits.lenient for each in new.templates):
        for name in sorted(_lacking(_strict(old), _strict(new), cases) - required):
            what = f"the variable `{name}` is now printed, and is empty if a caller leaves it out"
            yield "warning", what, place_of(name), None
    elif optional:  # after a rename, what a caller passes is dropped in silence
        for name in sorted(old.variables - new.variables):
            what = f"the variable `{name}` is no longer read (`{optional[0]}` is new)"
            yield "warning", what, place_of(optional[0]), None


def _fails(template: Template, variables: Json) -> bool:
    try:
        template.render(variables)
    except TemplateError:
        return True
    return False


def _strict(version: PromptVersion) -> PromptVersion:
    messages = (
        each._replace(template=replace(template, habits=template.habits._replace(lenient=False)))
        for each, template in zip(version.messages, version.templates, strict=True)
    )
    return replace(version, messages=tuple(messages))


def _calls(old: PromptVersion, cases: Sequence[Case]) -> list[Json]:
    """Returns what the cases give `old`, once for each mix of variables that are set or empty."""
    given = ({n: v for n, v in case.vars.items() if n in old.variables} for case in cases)
    examples = {frozenset((n, bool(v)) for n, v in each.items()): each for each in given}
    return list(islice(examples.values(), _MOST_CALLS))


def _lacking(old: PromptVersion, new: PromptVersion, cases: Sequence[Case]) -> set[str]:
    """Finds what a call that suited `old` now lacks. Rendering tells what may be left out."""
    calls = _calls(old, cases)
    values = {name: value for each in calls for name, value in each.items() if value}
    starts = [{}, dict.fromkeys(old.variables, _STAND_IN), *calls]
    starts += ({n: v for n, v in values.items() if n != left_out} for left_out in values)
    names: set[str] = set()
    is_proven = False
    for call, error in (_completed(old, each, values) for each in starts):
        if not error:
            whole, error = _completed(new, call, values)
            names |= whole.keys() - call.keys()
            is_proven |= not error
    added = new.variables - old.variables - new.defaults.keys()
    for each in (each for each in new.templates if not each.habits.lenient):
        # No call may have reached the branch that reads it.
        needs = style_named(each.style).needs
        names |= needs(each, added) if is_proven else added & each.placeholders.keys()
    return names


def _completed(
    version: PromptVersion, variables: Json, values: Json
) -> tuple[Json, TemplateError | None]:
    """Adds a value for each variable that is missing, and says why the version still fails."""
    while True:
        try:
            version.render(variables)
        except TemplateError as error:
            if not isinstance(error, MissingVariable) or error.name in variables:
                return variables, error
            variables = variables | {error.name: values.get(error.name, _STAND_IN)}
        else:
            return variables, None


def _sending(old: PromptVersion, new: PromptVersion) -> Iterator[_Found]:
    """Finds what matters to code that passes the loaded request to a client of its own."""
    before, now = old.settings, new.settings

    def place_of(*names: str) -> Place:
        places = (
            each.places[name] for each in (now, before) for name in names if name in each.values
        )
        return next(places, new.place)

    if now.api != before.api:
        what = f"the request is now for the {now.api} API, not the {before.api} API"
        yield "breaking", what, place_of("api"), None
    if now.endpoint != before.endpoint:
        what = f"the request is now for {now.endpoint}, not {before.endpoint}"
        yield "warning", what, place_of("base_url", "provider"), None
    modes = before.structured_output, now.structured_output
    if _FORMATS.index(modes[1]) < _FORMATS.index(modes[0]):
        what = f"`structured_output` is now {modes[1]}, not {modes[0]}, so the reply is freer"
        yield "warning", what, place_of("structured_output"), None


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
            was, now = _parameters(former), _parameters(tool)
            changes = list(_of_schemas(owner, was, now, place))
            yield from changes
            # A handler that is called with all the arguments refuses one that it does not know.
            added = (each for each in _names(now) if each not in _names(was) and "$ref" not in was)
            for name in (e for e in added if all(f"`{e}`" not in each[1] for each in changes)):
                yield (
                    "warning",
                    f"{owner} may now have `{name}`",
                    place.child("properties", name),
                    None,
                )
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


def _names(parameters: Json) -> Json:
    return found if isinstance(found := parameters.get("properties"), dict) else {}


def _of_schemas(owner: str, old: Any, new: Any, place: Place) -> Iterator[_Found]:
    if repr(old) == repr(new):  # `==` takes true for 1
        return
    from promptreg.gate.interface.schemas import schema_changes

    for each in schema_changes(old, new):
        key = owner, each.path, each.says
        yield each.level, each.what(owner), place.child(*each.pointer), key

"""YAML to lists, mappings and untyped scalars, straight from the parser's events.

PyYAML's own constructors retype scalars, drop duplicate keys and expand aliases without bound.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any

import yaml

from promptreg import limits
from promptreg.frozen import mutable
from promptreg.parsing.findings import KEY, Invalid, Place, Pointer, Positions, Source
from promptreg.parsing.scalars import Block, Plain, too_deep

_STANDARD_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {_STANDARD_TAG + name for name in ("int", "float", "bool", "null")}
NO_BREAK_REMEDY = "Retype the spaces: to YAML, a no-break space (U+00A0) is a letter."
_REPEAT_LESS = "Repeat less through aliases, or split it."
_QUOTE_IT = "Put the text in quotes, or write it as a block after `|`."
# A value takes about as much memory as this many characters.
_CHARACTERS_PER_NODE = 50
# So many positions are enough for what aliases repeat. The rest get that of the anchor.
_REPEATED_POSITIONS = 20_000


class Stream(list[Any]):
    """The documents of a file that holds several."""


@mutable
class _Open:
    """A list or mapping whose end has not been reached."""

    value: Any
    anchor: str | None
    nodes_before: int = 0
    characters_before: int = 0
    # The levels of lists and mappings in it, itself included.
    levels: int = 1
    key: str | None = None


def read_yaml(path: str, text: str) -> tuple[Any, Place]:
    source = Source(path, text, partial(_positions, text))
    try:
        documents = [document for document in _documents(source) if document != ""]
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(source, error) from None
    except yaml.reader.ReaderError as error:
        offset = len(text.encode()[: error.position].decode(errors="ignore"))
        raise Invalid(
            "parse-error",
            source.at_offset(offset),
            "YAML does not allow this control character",
            "Delete it, or write it as an escape inside double quotes.",
        ) from None
    if len(documents) > 1:
        return Stream(documents), source.start
    return (documents[0] if documents else None), source.start


def _documents(source: Source) -> list[Any]:
    top = _Open([], None)
    stack = [top]
    # Each value, with its nodes, characters and levels.
    anchors: dict[str, tuple[Any, int, int, int]] = {}
    nodes = characters = 0
    event: Any
    value: Any
    for event in iter(yaml.CBaseLoader(source.text).get_event, None):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            nodes += 1
            # Beyond ASCII, a character may take four bytes.
            weight = len(event.value) * (1 if event.value.isascii() else 4)
            characters += weight
            value = event.value if event.style else Plain(event.value)
            if event.tag:
                value = _tagged(source, event)
            elif event.style in ("|", ">") and value.endswith("\n"):
                value = Block(value)
            if event.anchor:
                anchors[event.anchor] = (value, 1, weight, 0)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(stack) > limits.NESTING:
                raise too_deep(_place(source, event))
            value = {} if kind is yaml.MappingStartEvent else []
            top = _Open(value, event.anchor, nodes, characters)
            stack.append(top)
            nodes += 1
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            closed = stack.pop()
            top, value = stack[-1], closed.value
            if kind is yaml.MappingEndEvent and "<<" in value:
                value = _merged(value, _place(source, event))
                closed.levels = max(closed.levels - 1, 1)
            top.levels = max(top.levels, closed.levels + 1)
            if closed.anchor:
                size = nodes - closed.nodes_before, characters - closed.characters_before
                anchors[closed.anchor] = (value, *size, closed.levels)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                message = f"the alias *{event.anchor} names nothing that is complete above it"
                raise Invalid("parse-error", _place(source, event), message, _QUOTE_IT)
            value, more_nodes, more_characters, levels = anchors[event.anchor]
            nodes, characters = nodes + more_nodes, characters + more_characters
            top.levels = max(top.levels, levels + 1)
            if len(stack) - 1 + levels > limits.NESTING:
                raise too_deep(_place(source, event))
            _require_little_growth(nodes, characters, _place(source, event))
            # Only the document, or the list of cases at its top, may be larger than a file.
            part = (
                stack[3:4] if len(stack) > 1 and stack[1].key in ("cases", "tests") else stack[2:3]
            )
            if part and characters - part[0].characters_before > limits.FILE_BYTES:
                message = "aliases make this value larger than 16 MiB"
                raise Invalid("parse-error", _place(source, event), message, _REPEAT_LESS)
        else:
            continue

        if nodes > limits.YAML_NODES:
            message = f"more than {limits.YAML_NODES:,} values, aliases included"
            raise Invalid("parse-error", _place(source, event), message, "Split the file.")
        if type(top.value) is list:
            top.value.append(value)
        elif top.key is not None:
            top.value[top.key] = value
            top.key = None
        elif not isinstance(value, str):
            message = "a list or mapping is used as a key, as an unquoted {{name}} would be"
            raise Invalid("parse-error", _place(source, event), message, _QUOTE_IT)
        elif value in top.value:
            message = f"the key `{value}` appears twice"
            raise Invalid("parse-error", _place(source, event), message, "Keep one, or use a list.")
        else:
            top.key = str(value)
    documents: list[Any] = top.value
    return documents


def _require_little_growth(nodes: int, characters: int, alias: Place) -> None:
    """Refuses aliases that grow a text too much, since many small texts, such as cells, add up."""
    growth = (characters + nodes * _CHARACTERS_PER_NODE) / len(alias.source.text)
    if characters > limits.YAML_CHARACTERS or growth > limits.YAML_GROWTH:
        message = (
            f"aliases make this over {limits.YAML_GROWTH:,} times as large, "
            f"or more than 64 MiB or {limits.YAML_NODES:,} values"
        )
        raise Invalid("parse-error", alias, message, _REPEAT_LESS)


def _place(source: Source, event: Any) -> Place:
    return source.at_line(event.start_mark.line + 1, event.start_mark.column + 1)


def _tagged(source: Source, event: Any) -> str:
    if event.tag == _STANDARD_TAG + "str":
        return str(event.value)
    if event.tag in _TYPED_TAGS:
        return Plain(event.value)
    message = f"YAML reads `{event.tag}` as a tag, and promptreg knows no such tag"
    raise Invalid("parse-error", _place(source, event), message, _QUOTE_IT)


def _merged(mapping: dict[str, Any], place: Place) -> dict[str, Any]:
    inherited = mapping.pop("<<")
    merged: dict[str, Any] = {}
    for parent in reversed(inherited) if isinstance(inherited, list) else [inherited]:
        if not isinstance(parent, dict):
            raise Invalid("parse-error", place, "`<<` merges only mappings", "Name a mapping.")
        merged |= parent
    return merged | mapping


def _syntax_error(source: Source, error: yaml.MarkedYAMLError) -> Invalid:
    unclosed = error.context_mark and "end of stream" in (error.problem or "")
    mark = error.context_mark if unclosed else error.problem_mark
    line, column = (mark.line + 1, mark.column + 1) if mark else (1, 1)
    if "nesting depth" in (error.problem or ""):
        return too_deep(source.at_line(line, column))
    above, written = ["", *source.lines[:line]][-2:]
    if "\t" in written[: len(written) - len(written.lstrip())]:
        remedy = "Indent with spaces: YAML does not allow tabs."
    elif "\xa0" in above + written:
        remedy = NO_BREAK_REMEDY
    elif "escape" in (error.problem or ""):
        remedy = "Use single quotes: in double quotes a backslash starts an escape."
    else:
        remedy = "Check the indentation, and quote text that holds `: ` or starts with a symbol."
    message = "not valid YAML: " + " ".join(filter(None, (error.problem, error.context)))
    return Invalid("parse-error", source.at_line(line, column), message, remedy)


def written_values(text: str) -> Iterator[tuple[Pointer, Any]]:
    """Yields the event that starts each value of a text that has loaded, following no alias."""
    documents: list[list[tuple[Pointer, Any]]] = []
    # For each open list, its next index; for each open mapping, the key that awaits a value.
    steps: list[Any] = []
    for event in yaml.parse(text, yaml.CBaseLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            steps.pop()
        elif not isinstance(event, yaml.NodeEvent):
            continue
        elif steps and steps[-1] is None:
            steps[-1] = getattr(event, "value", "")
            continue
        elif steps or getattr(event, "value", None) != "":
            documents += [] if steps else [[]]
            documents[-1].append((tuple(steps), event))
            if isinstance(event, yaml.CollectionStartEvent):
                steps.append(0 if isinstance(event, yaml.SequenceStartEvent) else None)
                continue
        if steps:
            steps[-1] = steps[-1] + 1 if isinstance(steps[-1], int) else None
    for number, values in enumerate(documents):
        yield from (((number, *at) if len(documents) > 1 else at, each) for at, each in values)


def _positions(text: str) -> Positions:
    positions: Positions = {}
    try:
        roots = [node for node in yaml.compose_all(text, yaml.CBaseLoader) if node.value != ""]
    except yaml.composer.ComposerError:  # YAML lets an anchor be defined again, and PyYAML does not
        marks = ((pointer, event.start_mark) for pointer, event in written_values(text))
        return {pointer: (mark.line + 1, mark.column + 1) for pointer, mark in marks}
    pending: list[tuple[Pointer, Any]] = [
        ((number,) if len(roots) > 1 else (), root) for number, root in enumerate(roots)
    ]
    seen, repeated = set(), 0
    for pointer, node in pending:
        positions[pointer] = (node.start_mark.line + 1, node.start_mark.column + 1)
        if isinstance(node, yaml.CollectionNode):
            repeated += len(node.value) if node in seen else 0
            if node in seen and repeated > _REPEATED_POSITIONS:
                continue
            seen.add(node)
        if isinstance(node, yaml.SequenceNode):
            pending += (((*pointer, number), item) for number, item in enumerate(node.value))
        elif isinstance(node, yaml.MappingNode):
            for key, item in node.value:
                pending += (((*pointer, key.value, KEY), key), ((*pointer, key.value), item))
    return positions

"""YAML to lists, mappings and untyped scalars, straight from the parser's events.

PyYAML's own constructors retype scalars, drop duplicate keys and expand aliases without bound.
"""

from typing import Any

import yaml

from promptreg import limits
from promptreg.parsing.findings import KEY, Invalid, Place, Pointer, Positions, Source
from promptreg.parsing.scalars import Block, Plain, too_deep
from promptreg.records import mutable

_STANDARD_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {_STANDARD_TAG + name for name in ("int", "float", "bool", "null")}
NO_BREAK_REMEDY = "Retype the spaces: to YAML, a no-break space (U+00A0) is a letter."
_QUOTE_IT = "Put the text in quotes, or write it as a block after `|`."


class Stream(list[Any]):
    """The documents of a file that holds several."""


@mutable
class _Open:
    """A list or mapping whose end has not been reached."""

    value: Any
    anchor: str | None
    nodes_before: int
    key: str | None = None


def read_yaml(path: str, text: str) -> tuple[Any, Place]:
    source = Source(path, text, lambda: _positions(text))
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
    top = _Open([], None, 0)
    stack = [top]
    anchors: dict[str, tuple[Any, int]] = {}
    nodes = 0
    event: Any
    value: Any
    for event in iter(yaml.CBaseLoader(source.text).get_event, None):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            nodes += 1
            value = event.value if event.style else Plain(event.value)
            if event.tag:
                value = _tagged(source, event)
            elif event.style in ("|", ">") and value.endswith("\n"):
                value = Block(value)
            if event.anchor:
                anchors[event.anchor] = (value, 1)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(stack) > limits.NESTING:
                raise too_deep(_place(source, event))
            top = _Open({} if kind is yaml.MappingStartEvent else [], event.anchor, nodes)
            stack.append(top)
            nodes += 1
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            closed = stack.pop()
            top, value = stack[-1], closed.value
            if kind is yaml.MappingEndEvent and "<<" in value:
                value = _merged(value, _place(source, event))
            if closed.anchor:
                anchors[closed.anchor] = (value, nodes - closed.nodes_before)
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                message = f"the alias *{event.anchor} names nothing that is complete above it"
                raise Invalid("parse-error", _place(source, event), message, _QUOTE_IT)
            value, size = anchors[event.anchor]
            nodes += size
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
    for parent in inherited if isinstance(inherited, list) else [inherited]:
        if not isinstance(parent, dict):
            raise Invalid("parse-error", place, "`<<` merges only mappings", "Name a mapping.")
        mapping = parent | mapping
    return mapping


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


def _positions(text: str) -> Positions:
    positions: Positions = {}
    roots = [node for node in yaml.compose_all(text, yaml.CBaseLoader) if node.value != ""]
    pending: list[tuple[Pointer, Any]] = [
        ((number,) if len(roots) > 1 else (), root) for number, root in enumerate(roots)
    ]
    while pending:
        pointer, node = pending.pop()
        positions[pointer] = (node.start_mark.line + 1, node.start_mark.column + 1)
        if isinstance(node, yaml.SequenceNode):
            pending += (((*pointer, number), item) for number, item in enumerate(node.value))
        elif isinstance(node, yaml.MappingNode):
            for key, item in node.value:
                pending += (((*pointer, key.value, KEY), key), ((*pointer, key.value), item))
    return positions

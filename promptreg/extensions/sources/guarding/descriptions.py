"""The texts that have no name to refer to: descriptions of tools and fields, and those in calls."""

from collections.abc import Iterator
from typing import NamedTuple

from promptreg.extensions.sources.guarding import arguments
from promptreg.extensions.sources.guarding.module import Module
from promptreg.extensions.sources.guarding.program import bases
from promptreg.extensions.sources.guarding.tree import Kind, Node
from promptreg.extensions.sources.guarding.wording import is_prose

_TOOL_MARKS = ("tool", "tool_plain", "function_tool", "beta_tool", "kernel_function")
_MESSAGE_KEYS = ("content", "system", "instructions", "systemprompt", "systeminstruction")
# In the lowercase text of a file that may have one of these texts.
SIGNS = (*arguments.SIGNS, "tools=", "input_schema", "inputschema")
# Such a file also has one of these whole words.
WORDS = (
    *("description", "describe", "tools", "bind_tools", "role", "model", *_TOOL_MARKS),
    *("SystemMessage", "HumanMessage", "response_format"),
)


class Description(NamedTuple):
    kind: str  # tool, field or inline
    node: Node


def descriptions_in(module: Module) -> Iterator[Description]:
    for node in module.tree.below():
        is_text = node.kind is Kind.TEXT and (" " in node.value.strip() or is_prose(node.value))
        if is_text and (kind := _kind(node, module)):
            yield Description(kind, node)


def _kind(text: Node, module: Module) -> str:
    if text.parent.kind is Kind.ABOUT:
        return "tool" if _is_tool(text.parent.parent, module) else ""
    holder = next(each for each in text.above() if each.kind not in (Kind.OTHER, Kind.BRANCH))
    calls = text.calls_around
    called = calls[0].parts[0].dotted.rpartition(".")[2] if calls else ""
    if any(map(arguments.is_logging, calls)):
        return ""
    key = arguments.folded(holder.value) if holder.kind is Kind.PAIR else ""
    beside = {arguments.folded(e.value) for e in holder.parent.parts if e.kind is Kind.PAIR}
    if key == "description":
        if called in _TOOL_MARKS or beside & {"parameters", "inputschema"}:
            return "tool"
        within = any(e.kind is Kind.PAIR and e.value == "properties" for e in holder.above())
        return "field" if within or (called == "Field" and not _is_settings(holder)) else ""
    if holder.kind is Kind.CALL and called == "describe":
        return "field"
    is_message = (key == "content" and "role" in beside) or called.endswith(
        ("SystemMessage", "HumanMessage")
    )
    is_argument = key in (*_MESSAGE_KEYS, "prompt", "input") and any(map(arguments.sends, calls))
    return "inline" if is_message or is_argument else ""


def _is_tool(definition: Node, module: Module) -> bool:
    marks = (e.parts[0] if e.kind is Kind.CALL else e for e in definition.parts[0].parts)
    if any(each.dotted.rpartition(".")[2] in _TOOL_MARKS for each in marks):
        return True
    for outer in (
        e
        for use in module.spelt.get(definition.value, ())
        if not use.is_called
        for e in use.above()
    ):
        name = outer.parts[0].dotted if outer.kind in (Kind.CALL, Kind.ASSIGN) else outer.value
        if outer.kind in (Kind.CALL, Kind.ASSIGN, Kind.PAIR) and arguments.folded(name).endswith(
            (*arguments.DESCRIBED, "structuredoutput")
        ):
            return True
    return False


def _is_settings(node: Node) -> bool:
    owners = (each for each in node.above() if each.kind is Kind.CLASS)
    return any(base.dotted.endswith("Settings") for each in owners for base in bases(each))

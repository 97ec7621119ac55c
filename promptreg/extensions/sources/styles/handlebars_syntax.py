"""What a Handlebars text says: its tree, the variables that it reads, and its partials."""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import Any

from dotpromptz_handlebars import Block, InlinePartial, Mustache, Node, Partial, PartialBlock
from dotpromptz_handlebars._render import _call, compile_template

from promptreg.prompts.templates.errors import TemplateError, line_at

TAGS = (
    r"(?s:(?<!\\)(?:\{\{~?!--.*?--~?\}\}|\{\{\{\{.*?\}\}\}\}"
    r"|\{\{~?\{.*?\}~?\}\}|\{\{.*?\}\}))"
)
# The steps up, and then the first key.
PATH = re.compile(r"(@root[./]|(?:\.\./)*)(?:this[./]|\./)?(?:\[([^\]]*)\]|([^\s.\[/@(\"']+))")
LITERAL = re.compile(r"true|false|null|undefined|this|-?[0-9.]+")
_SHIFTING = ("each", "with")


@lru_cache(maxsize=256)
def _tags(text: str) -> list[re.Match[str]]:
    """Finds the tags up to the last `}}`.

    Past it, each `{{` would be followed to the end in vain.
    """
    return list(re.compile(TAGS).finditer(text, 0, text.rfind("}}") + 2))


@lru_cache(maxsize=256)
def parse(text: str) -> list[Node]:
    for tag in _tags(text):
        # The library would take it for a bare `else`, and send the wrong branch.
        if chained := re.match(r"\{\{~?\s*else\s+(?!if |unless )(\w+)", tag[0]):
            message = f"`else {chained[1]}` is not supported; nest that block within an `else`"
            raise TemplateError(message, line_at(text, tag.start()))
    try:
        return compile_template(text)
    except (ValueError, IndexError, RecursionError) as error:
        line = line_at(text, _faulty_offset(text))
        raise TemplateError(f"not valid Handlebars: {error}", line) from None


def _faulty_offset(text: str) -> int:
    """Finds the tag that is at fault, since the library's errors have no position."""
    opened: list[tuple[str, int]] = []
    for tag in _tags(text):
        if block := re.match(r"\{+~?\s*(?:[#^][>*]?|(/))\s*([^\s}~]+)", tag[0]):
            if not block[1]:
                opened.append((block[2], tag.start()))
            elif not opened or opened.pop()[0] != block[2]:
                return tag.start()
        elif not (opened and re.match(r"\{+~?\s*else\b", tag[0])):
            try:
                compile_template(tag[0])
            except (ValueError, IndexError):
                return tag.start()
    return opened[-1][1] if opened else text.rfind("{{")


def offset_of(name: str, text: str) -> int:
    word = re.compile(rf"(?<![\w\"'-]){re.escape(name)}(?![\w-])")
    return next((tag.start() for tag in _tags(text) if name in tag[0] and word.search(tag[0])), 0)


def walk(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from walk([*getattr(node, "body", ()), *getattr(node, "inverse", ())])


def variables_in(
    nodes: list[Node], helpers: Collection[str], partials: Mapping[str, str]
) -> list[str]:
    """Lists the names that are read from the outermost context."""
    names: list[str] = []
    visited: set[tuple[str, bool]] = set()

    def read(token: str, depth: int, local: Collection[str]) -> None:
        if token.startswith("("):
            arguments(_call(token[1:-1].strip()), depth, local)
        elif (path := PATH.match(token)) and not LITERAL.fullmatch(token):
            name = path[2] or path[3]
            is_outermost = path[1].startswith("@") or path[1].count("../") == depth
            if is_outermost and name not in (*local, "this"):
                names.append(name)

    def arguments(call: Mapping[str, Any], depth: int, local: Collection[str]) -> None:
        for token in (*call["args"], *call["hash"].values()):
            read(token, depth, local)

    def visit(nodes: list[Node], depth: int, local: Collection[str]) -> None:
        for node in nodes:
            if isinstance(node, Mustache | Block):
                name = node.call["name"]
                is_path = not (node.call["args"] or node.call["hash"] or name in helpers)
                if is_path:
                    read(name, depth, local)
                arguments(node.call, depth, local)
                if isinstance(node, Block):
                    inner = (*local, *node.call["params"])
                    # A section keeps the context if its value is `true`, and otherwise moves it.
                    visit(node.body, depth + (name in _SHIFTING), inner)
                    if is_path:
                        read_upwards(node.body, depth + 1, inner)
                    visit(node.inverse, depth, local)
            elif isinstance(node, Partial | PartialBlock):
                for token in filter(None, (node.context_path, *node.hash.values())):
                    read(token, depth, local)
                moved = bool(depth) or node.context_path not in (None, "this", ".")
                if node.name in partials and (node.name, moved) not in visited:
                    visited.add((node.name, moved))
                    visit(parse(partials[node.name]), int(moved), tuple(node.hash))
            if isinstance(node, PartialBlock | InlinePartial):
                visit(node.body, depth, local)

    def read_upwards(nodes: list[Node], depth: int, local: Collection[str]) -> None:
        for call in (node.call for node in walk(nodes) if isinstance(node, Mustache | Block)):
            for token in (call["name"], *call["args"]):
                read(token, depth, local)

    visit(nodes, 0, ())
    return names

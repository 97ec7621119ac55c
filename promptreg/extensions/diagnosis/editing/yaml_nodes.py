"""Where each value of a YAML text starts and ends.

PyYAML's composer puts an anchor's node in the place of each alias, which loses both.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import yaml

from promptreg.extensions.diagnosis.editing.splices import line_end

Kind = Literal["scalar", "alias", "list", "mapping"]
BLOCK_STYLES = ("|", ">")
_KINDS: dict[type, Kind] = {
    yaml.ScalarEvent: "scalar",
    yaml.AliasEvent: "alias",
    yaml.SequenceStartEvent: "list",
    yaml.MappingStartEvent: "mapping",
}
_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")


@dataclass
class Node:
    kind: Kind
    start: int
    # After its last character, so without the comments and blank lines that follow.
    end: int
    text: str = ""
    style: str = ""
    flow: bool = False
    anchor: str = ""
    # An alias refers to it.
    shared: bool = False
    # A mapping's keys and values take turns.
    children: list["Node"] = field(default_factory=list)

    @property
    def is_block_collection(self) -> bool:
        return bool(self.children) and not self.flow

    def entry(self, step: str | int) -> tuple["Node | None", "Node"] | None:
        """Finds the entry at `step`, as its key, if it has one, and its value."""
        if self.kind == "list":
            return None, self.children[int(step)]
        pairs = zip(self.children[::2], self.children[1::2], strict=True)
        return next((pair for pair in pairs if pair[0].text == step), None)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


def read_nodes(text: str) -> Node:
    """Reads the text's tree of nodes. As in `read_yaml`, several documents make a list."""
    stack = [Node("list", 0, len(text))]
    anchors: dict[str, Node] = {}
    event: Any
    for event in iter(yaml.CBaseLoader(text).get_event, None):
        if isinstance(event, yaml.CollectionEndEvent):
            closed, end_mark = stack.pop(), event.end_mark
            closed.end = end_mark.index if closed.flow and end_mark else closed.children[-1].end
        elif type(event) in _KINDS:
            node = _node(event, text)
            stack[-1].children.append(node)
            if node.kind == "alias":
                anchors[node.anchor].shared = True
            elif node.anchor:
                anchors[node.anchor] = node
            if node.kind in ("list", "mapping"):
                stack.append(node)
    documents = [node for node in stack[0].children if node.kind != "scalar" or node.text]
    return documents[0] if len(documents) == 1 else Node("list", 0, len(text), children=documents)


def _node(event: Any, text: str) -> Node:
    start, end = event.start_mark.index, event.end_mark.index
    style = getattr(event, "style", "") or ""
    if style in BLOCK_STYLES:
        end = line_end(text, start + len(text[start:end].rstrip(" \r\n")))
    value, flow = getattr(event, "value", ""), bool(getattr(event, "flow_style", False))
    return Node(_KINDS[type(event)], start, end, value, style, flow, event.anchor or "")


def comments_in(node: Node, text: str) -> list[str]:
    comments, done = [], node.start
    for scalar in (each for each in node.walk() if each.kind == "scalar"):
        # The first line of a block scalar holds no text, and may hold a comment.
        is_block = scalar.style in BLOCK_STYLES
        start = line_end(text, scalar.start) if is_block else scalar.start
        comments += _COMMENT.findall(text, done, start)
        done = scalar.end
    return comments + _COMMENT.findall(text, done, node.end)

"""Sets values in YAML that is known to load."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from promptreg.checks.json_values import same
from promptreg.extensions.diagnosis.editing.refusal import Refusal
from promptreg.extensions.diagnosis.editing.splices import (
    Splice,
    ValueChange,
    column,
    line_end,
    spliced,
)
from promptreg.extensions.diagnosis.editing.yaml_nodes import (
    BLOCK_STYLES,
    Node,
    comments_in,
    read_nodes,
)
from promptreg.extensions.diagnosis.editing.yaml_spelling import block_lines, inline, literal_block
from promptreg.parsing.findings import Invalid, Pointer
from promptreg.parsing.scalars import to_data
from promptreg.parsing.yaml_reader import read_yaml


def set_in_yaml(text: str, changes: Sequence[ValueChange]) -> list[Splice]:
    root, before = read_nodes(text), _data(text)

    def fitting(some: Sequence[tuple[ValueChange, list[Splice]]]) -> list[Splice]:
        """Asks the parser, since what a spelling means depends on the lines around it."""
        best, wanted = [spellings[0] for _, spellings in some], before
        for (place, value, _), _ in some:
            wanted = _with_value(wanted, place.pointer, value)
        if same(_data(spliced(text, best)), wanted):
            return best
        if half := len(some) // 2:
            return fitting(some[:half]) + fitting(some[half:])
        ((change, (_, *others)),) = some
        if not others:
            raise Refusal("the value cannot be written there so that YAML reads it back")
        return fitting([(change, others)])

    return fitting([(change, list(_spellings(text, root, change))) for change in changes])


def _spellings(text: str, holder: Node, change: ValueChange) -> Iterator[Splice]:
    pointer, value, override = change.place.pointer, change.value, change.override
    _require_unshared(holder)
    for step in pointer[:-1]:
        if not (entry := holder.entry(step)):
            raise _shared("the merge key `<<`")
        holder = entry[1]
        _require_unshared(holder)
    if entry := holder.entry(pointer[-1]):
        key, old = entry
        for node in old.walk():
            if not (override and node.kind == "alias"):
                _require_unshared(node)
        return _replacements(text, holder, key, old, value)
    if holder.entry("<<") and not override:
        raise _shared("the merge key `<<`")
    return _additions(text, holder, str(pointer[-1]), value)


def _shared(how: str) -> Refusal:
    why = f"the value is shared through {how}"
    return Refusal(why, "Edit it by hand for all that share it, or write it out in each case.")


def _require_unshared(node: Node) -> None:
    if node.shared or node.kind == "alias":
        raise _shared(f"the YAML anchor &{node.anchor}")


def _data(text: str) -> Any:
    try:
        return to_data(*read_yaml("", text))
    except Invalid:
        return None


def _with_value(data: Any, pointer: Pointer, value: Any) -> Any:
    step, rest = pointer[0], pointer[1:]
    copy = data.copy()
    copy[step] = _with_value(data[step], rest, value) if rest else value
    return copy


def _replacements(
    text: str, holder: Node, key: Node | None, old: Node, value: Any
) -> Iterator[Splice]:
    """Yields ways to write the new value in place of the old, the best-looking first."""
    indent = column(text, key.start) + 2 if key else column(text, old.start)
    comments = comments_in(old, text)
    anchor = f"&{old.anchor} " if old.anchor and old.kind != "alias" else ""
    # An empty value starts right after its colon.
    lead = " " * (old.start == old.end) + anchor
    one_line = lead + inline(value, flow=holder.flow, style=old.style)
    if old.children:
        yield from _in_place_of_collection(text, old, value, one_line, indent)
        return
    comment = "".join(f"  {each}" for each in comments)
    if isinstance(value, str) and not holder.flow and ("\n" in value or old.style in BLOCK_STYLES):
        end = line_end(text, old.end)
        if old.style in BLOCK_STYLES and (first := re.search(r"\n( +)\S", text[old.start : end])):
            indent = len(first[1])
        if block := literal_block(value, indent, comment + text[old.end : end]):
            yield Splice(old.start, end, lead + block)
    yield Splice(old.start, old.end, one_line + comment)


def _in_place_of_collection(
    text: str, old: Node, value: Any, one_line: str, indent: int
) -> Iterator[Splice]:
    """Yields ways to replace a list or mapping. Its comments go above the new items."""
    comments = comments_in(old, text)
    stays_block = old.is_block_collection and value and isinstance(value, dict | list)
    before = text[: old.start].rstrip()
    if not (stays_block or comments) and before.endswith(":"):
        yield Splice(len(before), old.end, f" {one_line}")
    # A list may start in its key's column, where nothing else may.
    margin = max(indent, column(text, old.start)) if old.is_block_collection else indent
    padding = " " * (margin - column(text, old.start))
    layouts = [block_lines(value)] if stays_block and not old.anchor else []
    for lines in (*layouts, [one_line]):
        yield Splice(old.start, old.end, padding + ("\n" + " " * margin).join(comments + lines))


def _additions(text: str, mapping: Node, key: str, value: Any) -> Iterator[Splice]:
    pair = f"{inline(key)}: {inline(value, flow=mapping.flow)}"
    first_key, first_value = mapping.children[:2]
    new_line = "\n" + " " * column(text, first_key.start)
    if mapping.flow:
        yield Splice(first_value.end, first_value.end, f", {pair}")
    else:
        end = line_end(text, first_value.end)
        yield Splice(end, end, new_line + pair)
    yield Splice(first_key.start, first_key.start, pair + (", " if mapping.flow else new_line))

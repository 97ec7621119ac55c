"""Valid YAML in a case that is not what its author meant."""

import re
from collections.abc import Iterator
from typing import Any

from promptreg.parsing.findings import Fault, Place, Pointer, Source
from promptreg.parsing.scalars import parse_number
from promptreg.parsing.unquoted import is_short
from promptreg.parsing.yaml_reader import written_values
from promptreg.wording import quote

# Under these keys is what a case sends or looks for, and under the next only a name or an option.
_WORDING = {"input", "vars", "history", "then", "tool_results", "checks", "expected", "content"}
_WORDING |= {"userInput", "unsafeOutput", "safeOutput", "prompt"}
_WORDING |= {"forbidden_patterns", "required_patterns"}
_NAMES = {"checks", "any_of", "none_of", "at", "role", "python", "unit", "after", "type", "expect"}
_FORBIDDEN = {"not_contains", "not_regex", "no_tool_call", "forbidden_patterns"}
_LISTS = {*_FORBIDDEN, "contains", "contains_any", "regex", "one_of", "required_patterns"}
_NO_TEXT = ("true", "false", "yes", "no", "null")
_CLOSE_COMMENT = r" #(?!TODO|FIXME|NOTE|XXX|noqa|nosec)[^\s#]"
_NUMBER_SIGN = (
    r"(?i)(?:order|invoice|ticket|issue|account|item|room|number|tracking|ref|po) # \d|the # of "
)
_BULLET = r"[-\u2013\u2014\u2022\xb7](?![-\d])"
# A quick look, which spares nearly every file a second parse. Apart, they are found faster.
_SUSPECTS = (
    r" #(?:[^\s#]| \d| of )",
    r"\n( *+)(?:-[^\s-]|[\u2013\u2014\u2022\xb7]|- [^\n:]*+\n\1 +- )",
    r"not_contains:(?: *+[|>].?)?\n *+[^\s-]",
)


def slips(source: Source, within: Pointer = ()) -> Iterator[Fault]:
    """Yields the slips in YAML that has loaded. For a table's cell, `within` is the keys above."""
    if not any(re.search(each, source.text) for each in _SUSPECTS):
        return
    lines = re.split("[\n\r\x85\u2028\u2029]", source.text)
    for pointer, scalar in written_values(source.text):
        keys = [step for step in (*within, *pointer) if isinstance(step, str)]
        if _WORDING.isdisjoint(keys) or getattr(scalar, "style", "'") in ("'", '"'):
            continue
        start, end = scalar.start_mark, scalar.end_mark
        place = Place(source, pointer, (start.line + 1, start.column + 1))
        is_data = "vars" in keys or "expected" in keys
        if not scalar.style and keys[-1] != "file" and (is_data or keys[-1] not in _NAMES):
            yield from _cut(scalar.value, lines[end.line][end.column :], place)
        if keys[-1] in _LISTS and not is_data:
            first = start.line + bool(lines[start.line][: start.column].strip())
            written = lines[first : end.line + bool(end.column)]
            yield from _joined(scalar, written, keys[-1], place)


def _cut(text: str, rest: str, place: Place) -> Iterator[Fault]:
    """Reports a text that ` #` cuts short. A real comment has two spaces before # or one after."""
    if text.lower() in _NO_TEXT or parse_number(text) is not None or not rest.startswith(" #"):
        return
    if re.match(_CLOSE_COMMENT, rest) or re.search(_NUMBER_SIGN, text[-9:] + rest[:6]):
        message = f"YAML takes {quote(rest.strip(), 40)} for a comment, so it is cut from the text"
        remedy = "Put the whole text in quotes. If it is a comment, put two spaces before the #."
        yield Fault("cut-by-comment", place, message, remedy)


def _joined(scalar: Any, lines: list[str], key: str, place: Place) -> Iterator[Fault]:
    """Reports a list that is read as one text. `lines` are those that hold only a part of it."""
    lines = [line.strip() for line in lines if line.strip()]
    has_bullets = not scalar.style and any(re.match(_BULLET, line) for line in lines)
    are_phrases = key == "not_contains" and len(lines) > 1 and all(map(is_short, lines))
    if has_bullets or (are_phrases and all(line[0].isalpha() for line in lines)):
        message = f"{quote(scalar.value, 60)} looks like a list, but is read as one text"
        remedy = "Start each item with a hyphen and a space, one under the other, or use quotes."
        yield Fault("check-one-text", place, message, remedy)

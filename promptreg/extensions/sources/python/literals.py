"""String literals and f-strings. `ast` gives their text, and a scan gives each part's line."""

import ast
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from promptreg.extensions.sources.python.fields import as_text, computed, formatted
from promptreg.extensions.sources.python.strings import concatenated
from promptreg.extensions.sources.python.values import PythonSite, spelled
from promptreg.extensions.sources.text import Piece, SourceText, literal
from promptreg.parsing.findings import Source

_ESCAPE_LENGTHS = {"x": 4, "u": 6, "U": 10, **dict.fromkeys("\\'\"abfnrtv", 2)}


class _Stretch(NamedTuple):
    """Literal text, as the line of each character, and then the field that ends it."""

    lines: list[int]
    field: str = ""
    field_line: int = 0


def string(node: ast.Constant, site: PythonSite) -> SourceText:
    source = site.scope.source
    stretches = [] if node.lineno == node.end_lineno else _scan(node, source)
    lines = stretches[0].lines if stretches else []
    return _on_lines(str(node.value), lines or [node.lineno], source)


def f_string(node: ast.JoinedStr, site: PythonSite, *, is_spec: bool = False) -> SourceText:
    source = site.scope.source
    fields = [each for each in node.values if isinstance(each, ast.FormattedValue)]
    stretches = [] if is_spec else _scan(node, source)
    is_scanned = len(stretches) == len(fields) + 1
    if not is_scanned:
        spellings = [f"{{{spelled(each.value)}}}" for each in fields]
        stretches = [_Stretch([], each, node.lineno) for each in (*spellings, "")]
    parts, text, remaining = [], "", iter(stretches)
    for each in node.values:
        if not isinstance(each, ast.FormattedValue):
            text += str(getattr(each, "value", ""))
            continue
        lines, marker, field_line = next(remaining)
        # What `{name=}` prints first is in the literal before it.
        label = text[len(lines) :] if is_scanned else ""
        parts.append(_on_lines(text.removesuffix(label), lines or [field_line], source))
        parts.append(_field(each, marker, label, field_line, site))
        text = ""
    parts.append(_on_lines(text, next(remaining).lines or [node.lineno], source))
    return concatenated(parts, site.place(node))


def _field(
    node: ast.FormattedValue, marker: str, label: str, line: int, site: PythonSite
) -> SourceText:
    # Before Python 3.12, the lines given for the inside of an f-string cannot be trusted.
    for each in ast.walk(node):
        if isinstance(each, ast.expr):
            each.lineno = each.end_lineno = line
            each.col_offset = each.end_col_offset = 0
    place, spec = site.place(node), node.format_spec
    value = formatted(
        site.value(node.value),
        chr(node.conversion) if node.conversion > 0 else "",
        f_string(spec, site, is_spec=True)
        if isinstance(spec, ast.JoinedStr)
        else literal("", place),
        place,
    )
    if label:
        value = computed("+", str.__add__, [literal(label, place), value], place)
    return as_text(value, place, marker)


def _on_lines(text: str, lines: list[int], source: Source) -> SourceText:
    pieces, start = [], 0
    for line, run in groupby(lines):
        end = start + len(list(run))
        pieces.append(Piece(text[start : end if end < len(lines) else None], source.at_line(line)))
        start = end
    return SourceText(tuple(each for each in pieces if each.content), source.at_line(lines[0]))


def _scan(node: ast.expr, source: Source) -> list[_Stretch]:
    rows = [each.encode() for each in source.lines[node.lineno - 1 : node.end_lineno]] or [b""]
    rows[-1] = rows[-1][: node.end_col_offset]
    code = b"\n".join(rows)[node.col_offset :].decode(errors="replace")
    stretches, line, seen = [_Stretch([])], node.lineno, 0
    for offset, field in _units(code):
        line, seen = line + code.count("\n", seen, offset), offset
        if field:
            stretches[-1:] = _Stretch(stretches[-1].lines, field, line), _Stretch([])
        else:
            stretches[-1].lines.append(line)
    return stretches if code else []


def _units(code: str) -> Iterator[tuple[int, str]]:
    """Yields the offset of each character of adjacent literals, and each field's spelling."""
    at, prefix = 0, ""
    while at < len(code):
        if code[at] == "#":
            at = _after("\n", code, at)
        elif code[at] not in "'\"":
            prefix, at = prefix + code[at].lower(), at + 1
        else:
            quote = _quote_at(code, at)
            at += len(quote)
            while at < len(code) and not code.startswith(quote, at):
                if "f" in prefix and code[at] == "{" and not code.startswith("{{", at):
                    end = _end_of_field(code, at)
                    yield at, code[at:end]
                else:
                    end, characters = _step(code, at, prefix)
                    yield from [(at, "")] * characters
                at = end
            at, prefix = at + len(quote), ""


def _step(code: str, at: int, prefix: str) -> tuple[int, int]:
    """Returns where what is written at `at` ends, and how many characters it gives."""
    following = code[at + 1 : at + 2]
    if code[at] != "\\":
        return at + (2 if "f" in prefix and code[at] in "{}" else 1), 1
    if "r" in prefix:
        return (at + 2, 2) if following in "\\'\"" else (at + 1, 1)
    if following == "\n":
        return at + 2, 0
    if following == "N":
        return _after("}", code, at), 1
    digits = code[at + 1 : at + 4]
    return at + _ESCAPE_LENGTHS.get(following, 1 + len(digits) - len(digits.lstrip("01234567"))), 1


def _end_of_field(code: str, at: int) -> int:
    opened, in_spec = 0, False
    while at < len(code):
        if code[at] in "'\"" and not (in_spec and opened == 1):
            quote = _quote_at(code, at)
            at = _after(quote, code, at + len(quote))
            continue
        in_spec = in_spec or (code[at] == ":" and opened == 1)
        opening, closing = ("{", "}") if in_spec else ("{[(", "}])")
        opened += (code[at] in opening) - (code[at] in closing)
        at += 1
        if not opened:
            break
    return at


def _quote_at(code: str, at: int) -> str:
    return code[at] * 3 if code.startswith(code[at] * 3, at) else code[at]


def _after(end: str, code: str, at: int) -> int:
    found = code.find(end, at)
    return len(code) if found < 0 else found + len(end)

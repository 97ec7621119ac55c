"""String literals, and the methods of texts. Every piece keeps the line that it is written on."""

from dataclasses import replace
from functools import partial

from promptreg import limits
from promptreg.extensions.sources.javascript import Node, unescape
from promptreg.extensions.sources.text import Cursor, Piece, SourceText, joined, lines_of
from promptreg.extensions.sources.typescript.module import TsCode, too_large
from promptreg.extensions.sources.typescript.printing import trim
from promptreg.extensions.sources.typescript.syntax import parts
from promptreg.extensions.sources.typescript.values import as_text
from promptreg.parsing.js_conversions import WHITE_SPACE
from promptreg.prompts.templates.errors import TemplateError


def string(code: TsCode, node: Node, *, raw: bool = False) -> SourceText:
    """Reads a quoted string or a template literal."""
    written, start = node.text or b"", node.start_byte
    texts, offset, line = [], 1, node.start_point[0] + 1
    for field in (each for each in node.named_children if each.type == "template_substitution"):
        texts.append(_between(code, node, written[offset : field.start_byte - start], line, raw))
        texts.append(as_text(code, field, code.value(parts(field)[0])))
        offset, line = field.end_byte - start, field.end_point[0] + 1
    texts.append(_between(code, node, written[offset:-1], line, raw))
    return joined(texts, code.place(node))


def _between(code: TsCode, node: Node, written: bytes, first_line: int, raw: bool) -> SourceText:
    pieces, start = [], code.place(node)
    for number, line in enumerate(lines_of(written.decode()), first_line):
        place = start if number == start.position[0] else start.source.at_line(number)
        line = line.replace("\r\n", "\n").replace("\r", "\n")
        try:
            content = line if raw else unescape(line)
            # Half of a character cannot be sent.
            content.encode()
        except ValueError:
            raise code.module.syntax_error(node, place) from None
        pieces += [Piece(each, place) for each in lines_of(content)]
    return SourceText(tuple(pieces), start)


def trimmed(text: SourceText, start: bool, end: bool) -> SourceText:
    pieces = list(text.pieces)
    for at in [0] * start + [-1] * end:
        while not text.steps and pieces and isinstance(content := pieces[at].content, str):
            if rest := trim(content, at == 0, at == -1):
                pieces[at] = Piece(rest, pieces[at].place)
                break
            del pieces[at]
        if text.steps or (pieces and not isinstance(pieces[at].content, str)):
            # A value may bring white space of its own.
            return text.applied(f"trim {start} {end}", partial(trim, start=start, end=end))
    return replace(text, pieces=tuple(pieces))


def repeated(code: TsCode, node: Node, text: SourceText, times: int) -> SourceText:
    code.spend(min(times, limits.TEMPLATE_STEPS + 1) * max(len(text.pieces), 1), node)
    return joined([text] * times, code.place(node))


def replaced(
    code: TsCode, node: Node, text: SourceText, old: str, new: SourceText, every: bool
) -> SourceText:
    whole, wanted = text.constant, new.constant or ""
    if not old:
        raise code.unsure(node, "replaces an empty text")
    if special := next((each for each in ("$$", "$&", "$`", "$'") if each in wanted), None):
        raise code.unsure(node, f"gives the `$` of {special} in its new text a special meaning")
    count = -1 if every else 1
    if whole is None:
        identity = f"replace {(old, wanted, count)!r}"
        return text.applied(identity, lambda filled: filled.replace(old, wanted, count))
    kept = whole.split(old, count)
    if len(kept) * len(wanted) > limits.FILE_BYTES:
        raise too_large(code.place(node))
    code.spend(len(kept) * (1 + len(new.pieces)), node)
    cursor, pieces = Cursor(text), []
    for each in kept[:-1]:
        pieces += [*cursor.take(len(each)).pieces, *new.pieces]
        cursor.take(len(old))
    return replace(text, pieces=(*pieces, *cursor.take(len(kept[-1])).pieces))


def dedented(code: TsCode, node: Node, text: SourceText) -> SourceText:
    """Dedents the text as the package `dedent` does."""
    try:
        _dedent("".join(each if isinstance(each, str) else "x" for each, _ in text.pieces))
    except TemplateError as error:
        raise code.unsure(node, f"is unsure, since {error}") from None
    return text.applied("dedent package", _dedent)


def _dedent(text: str) -> str:
    lines = text.split("\n")
    margins = [line[: len(line) - len(line.lstrip(WHITE_SPACE))] for line in lines]
    if "\\" in text or any(each.strip(" ") for each in margins):
        raise TemplateError("versions of `dedent` differ on backslashes and on indenting by tabs")
    pairs = zip(margins, lines, strict=True)
    width = min((len(margin) for margin, line in pairs if margin and margin != line), default=0)
    return trim("\n".join(line[width:] if line[:1] == " " else line for line in lines), True, True)

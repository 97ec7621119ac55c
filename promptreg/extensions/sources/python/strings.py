"""What code does to texts: joining, repeating, trimming and replacing."""

from collections.abc import Callable, Iterable
from typing import Any

from promptreg import limits
from promptreg.extensions.sources.python.fields import FAILURES, as_text, computed
from promptreg.extensions.sources.python.values import (
    MOST,
    PythonVariable,
    plain,
    require_size,
    too_large,
)
from promptreg.extensions.sources.text import Cursor, Piece, SourceText, Value, dynamic, joined
from promptreg.parsing.findings import Place
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.template import RenderOptions

# Each gives a text.
METHODS = {
    *("strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "replace"),
    *("lower", "upper", "title", "capitalize", "casefold", "swapcase"),
}


def concatenated(parts: Iterable[SourceText], place: Place) -> SourceText:
    parts = [each for each in parts if each.pieces]
    if sum(len(each.pieces) for each in parts) > MOST:
        raise too_large(place)
    return joined(parts, place)


def repeated(text: SourceText, times: int, place: Place) -> SourceText:
    require_size(len(text.constant or " ") * times, place)
    if len(text.pieces) == 1 and text.constant:
        return SourceText((Piece(text.constant * max(times, 0), text.pieces[0].place),), place)
    if times > MOST:
        raise too_large(place)
    return concatenated([text] * max(times, 0), place)


def join(separator: Value, items: Value, place: Place) -> Value:
    if not isinstance(separator, SourceText) or not isinstance(items, list | tuple):
        return computed("join", _join, [separator, items], place)
    parts = [each for item in items for each in (separator, as_text(item, place))]
    return concatenated(parts[1:], place)


def _join(separator: str, items: Any) -> str:
    if len(separator) * len(items) > limits.FILE_BYTES:
        raise ValueError("the text is too large")
    return str.join(separator, items)


def changed(
    label: str, change: Callable[..., str], text: Value, arguments: list[Value], place: Place
) -> Value:
    """Applies `change(text, *arguments)`, keeping the places of the text's lines."""
    if not isinstance(text, SourceText) or any(map(_varies, arguments)):
        value = computed(label, change, [text, *arguments], place)
        if not isinstance(text, SourceText):
            return value
        return as_text(value, text.place, text.template("none", RenderOptions()).text or "{}")
    given = plain(arguments, place)

    def apply(content: str) -> str:
        try:
            return change(content, *given)
        except FAILURES as error:
            raise TemplateError(f"{label} failed: {error!r}") from None

    try:
        apply("")
        return text.applied(f"{label}{given}", apply)
    except TemplateError as error:
        raise dynamic(place, str(error)) from None


def method(name: str, text: Value, arguments: list[Value], place: Place) -> Value:
    if name == "replace" and len(arguments) == 2 and isinstance(text, SourceText):
        old, new = arguments
        # The idiom `TEMPLATE.replace("{name}", name)`.
        if text.constant and isinstance(old, SourceText) and old.constant and _is_text(new):
            return _replaced(text, old.constant, as_text(new, place, old.constant), place)
    return changed(
        name, _replace if name == "replace" else getattr(str, name), text, arguments, place
    )


def _is_text(value: Value) -> bool:
    return isinstance(value, SourceText | PythonVariable)


def _varies(value: Value) -> bool:
    return isinstance(value, PythonVariable) or (
        isinstance(value, SourceText) and value.constant is None
    )


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    if str.count(text, old) * len(new) > limits.FILE_BYTES:
        raise ValueError("the text is too large")
    return text.replace(old, new, count)


def _replaced(text: SourceText, old: str, new: SourceText, place: Place) -> SourceText:
    if (text.constant or "").count(old) > MOST:
        raise too_large(place)
    cursor, parts = Cursor(text), []
    for kept in (text.constant or "").split(old):
        parts += [cursor.take(len(kept)), moved(new, cursor.place)]
        cursor.take(len(old))
    return concatenated(parts[:-1], text.place)


def moved(text: SourceText, place: Place) -> SourceText:
    """Places a lone field where the template has it. Written text stays where it was written."""
    if len(text.pieces) == 1 and text.constant is None and not text.steps:
        return SourceText((Piece(text.pieces[0].content, place),), place)
    return text

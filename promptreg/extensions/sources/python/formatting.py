"""`str.format`, `%` and `string.Template`, each applied to a constant text."""

import string
from collections.abc import Iterator
from itertools import count

from promptreg.extensions.sources.python.fields import as_text, computed, formatted, require_short
from promptreg.extensions.sources.python.lookups import item, key_of
from promptreg.extensions.sources.python.strings import concatenated, moved
from promptreg.extensions.sources.python.values import PythonVariable, known
from promptreg.extensions.sources.text import Cursor, SourceText, Value, dynamic, literal
from promptreg.parsing.findings import Place


def _constant(template: Value, place: Place) -> str:
    if isinstance(template, PythonVariable):
        raise template.why
    if not isinstance(template, SourceText) or template.constant is None:
        raise dynamic(place, "this fills a template that is not a constant")
    return template.constant


def format_call(
    template: Value, listed: list[Value], named: dict[str, Value], at: Place
) -> SourceText:
    _constant(template, at)
    arguments = {str(number): each for number, each in enumerate(listed)} | named
    try:
        return _filled(template, arguments, count(), at)
    except ValueError as error:
        raise dynamic(at, f"`format` fails here ({error})") from None


def _filled(
    template: SourceText, arguments: dict[str, Value], numbers: Iterator[int], at: Place
) -> SourceText:
    cursor, parts, text, offset = Cursor(template), [], template.constant or "", 0
    for written, reference, spec, conversion in string.Formatter().parse(text):
        parts.append(cursor.take(len(written)))
        # The parser stops at each doubled brace, and gives one of the two.
        is_doubled = written.endswith(("{", "}"))
        cursor.take(is_doubled)
        offset += len(written) + is_doubled
        if reference is None:
            continue
        end = offset + len(f"{{{reference}") + (2 if conversion else 0)
        end += len(f":{spec}}}") if text[end] == ":" else 1
        marker, place, offset = text[offset:end], cursor.place, end
        cursor.take(len(marker))
        value = _argument(reference, arguments, numbers, at)
        if isinstance(value, PythonVariable) and not reference:
            marker = f"{{{value.spelling}{marker[1:]}"
        filled_spec = literal(spec or "", place)
        if "{" in (spec or ""):
            filled_spec = _filled(filled_spec, arguments, numbers, at)
        parts.append(as_text(formatted(value, conversion or "", filled_spec, place), place, marker))
    return concatenated(parts, template.place)


def _argument(
    reference: str, arguments: dict[str, Value], numbers: Iterator[int], place: Place
) -> Value:
    name = reference.replace("[", ".").partition(".")[0]
    rest, name = reference[len(name) :], name or str(next(numbers))
    if name not in arguments:
        raise ValueError(f"nothing is passed for `{name}`")
    value = known(arguments[name])
    while rest:
        if rest[0] == "[":
            key, _, rest = rest[1:].partition("]")
            value = item(value, int(key) if key.isdecimal() else literal(key, place), place)
        else:
            key = rest[1:].replace("[", ".").partition(".")[0]
            value, rest = key_of(value, key, place), rest[1 + len(key) :]
    return value


def percent(template: SourceText, given: Value, place: Place) -> SourceText:
    text, cursor, parts, at = _constant(template, place), Cursor(template), [], 0
    listed, by_key = list(given) if isinstance(given, tuple) else [given], False
    while (start := text.find("%", at)) >= 0:
        parts.append(cursor.take(start - at))
        key_end = text.find(")", start) + 1 if text.startswith("%(", start) else start + 1
        at = max(key_end, start + 1)
        while text[at : at + 1] in tuple("#0- +.123456789"):
            at += 1
        at, here = at + 1, cursor.place
        marker, spec = text[start:at], f"%{text[key_end:at]}"
        cursor.take(len(marker))
        if marker == "%%":
            parts.append(literal("%", here))
            continue
        if key_end > start + 1:
            value, by_key = item(given, literal(text[start + 2 : key_end - 1], here), here), True
        elif listed:
            value = known(listed.pop(0))
        else:
            raise dynamic(place, "`%` is given too few values here")
        if not (isinstance(value, SourceText) and spec == "%s"):
            value = computed("%", _percent, [literal(spec, here), value], here)
        if isinstance(value, PythonVariable) and not by_key:
            marker = f"{{{value.spelling}}}"
        parts.append(as_text(value, here, marker))
    if listed and not by_key:
        raise dynamic(place, "`%` is given too many values here")
    return concatenated([*parts, cursor.take(len(text))], template.place)


def _percent(spec: str, value: object) -> str:
    require_short(spec)
    return spec % (value,)


def dollar_names(template: SourceText, place: Place) -> list[str]:
    return string.Template(_constant(template, place)).get_identifiers()


def substituted(template: SourceText, named: dict[str, Value], place: Place) -> SourceText:
    """Fills a template as `safe_substitute` does, which leaves alone what it has no value for."""
    text, cursor, parts, at = _constant(template, place), Cursor(template), [], 0
    for match in string.Template.pattern.finditer(text):
        parts.append(cursor.take(match.start() - at))
        written, at = cursor.take(len(match[0])), match.end()
        name = match["named"] or match["braced"]
        if name in named:
            value = formatted(known(named[name]), "s", literal("", place), place)
            written = moved(as_text(value, place, f"${{{name}}}"), written.place)
        parts.append(literal("$", written.place) if match["escaped"] else written)
    return concatenated([*parts, cursor.take(len(text))], template.place)

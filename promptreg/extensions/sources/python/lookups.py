"""Takes an item out of a list, a dict or a variable."""

from operator import getitem

from promptreg.extensions.sources.python.fields import computed
from promptreg.extensions.sources.python.values import PythonVariable, known, plain
from promptreg.extensions.sources.text import Value, dynamic, literal
from promptreg.parsing.findings import Place


def item(holder: Value, key: Value, place: Place) -> Value:
    if not isinstance(holder, dict | list | tuple):
        return computed("item", getitem, [holder, key], place)
    if isinstance(key, PythonVariable):
        raise dynamic(place, f"the choice depends on `{key.spelling}`")
    wanted = plain(key, place)
    try:
        return known(holder[wanted])
    except (LookupError, TypeError):
        raise dynamic(place, f"this uses an item {wanted!r} that is not written") from None


def sliced(holder: Value, bounds: list[Value], place: Place) -> Value:
    if isinstance(holder, list | tuple) and all(isinstance(n, int | None) for n in bounds):
        return holder[slice(*bounds)] if bounds[2] != 0 else item(holder, None, place)
    return computed("slice", lambda value, *ends: value[slice(*ends)], [holder, *bounds], place)


def key_of(holder: Value, name: str, place: Place) -> Value:
    """Reads an attribute as the key of that name, since a case's values are plain data."""
    if not isinstance(holder, PythonVariable) or name.startswith("__"):
        raise dynamic(place, f"this uses the attribute `{name}` of an object")
    return item(holder, literal(name, place), place)

"""How much longer a value becomes when it is printed with indents."""

from collections.abc import Mapping
from typing import Any

from promptreg import limits
from promptreg.prompts.templates.allowance import ITEM, size_of


def size_of_indents(value: Any, width: int, *, by_keys: bool = False) -> int:
    """Measures what indenting adds. With `by_keys`, each word may be a line after its key."""
    size, pending = 0, [(value, 0)]
    while pending and size <= limits.FILE_BYTES:
        each, indent = pending.pop()
        size += indent * (word_count(each) if by_keys and isinstance(each, str | bytes) else 1)
        if isinstance(each, Mapping):
            pending += ((v, indent + width + by_keys * size_of(k)) for k, v in each.items())
        elif isinstance(each, list | tuple):
            pending += ((item, indent + width) for item in each)
    return size + width


def word_count(text: str | bytes) -> int:
    return len(text.split(maxsplit=limits.FILE_BYTES // ITEM)) + 1

"""The one notion of "the same": a text that is equal for two values only if they act alike.

Unlike `==`, it tells 1 from true and sees the order of keys, since both reach the model. The
identity of a prompt names an entry in the cache, so its spelling is permanent.
"""

from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Any, TypeVar

T = TypeVar("T", bound=type)

# For each record, its label and the fields that count.
PARTS: dict[type, tuple[str, tuple[str, ...]]] = {}
# A field that came after identities were stored is spelt only where it is set.
_ADDED: set[tuple[type, str]] = set()
_SCALARS = {str, int, float, bool, type(None)}


def identified(label: str, *, by: str, added: str = "") -> Callable[[T], T]:
    """Declares the fields that make a record's identity. The label outlives a renamed class."""

    def declare(kind: T) -> T:
        PARTS[kind] = label, (*by.split(), *added.split())
        _ADDED.update((kind, name) for name in added.split())
        return kind

    return declare


def identity_of(value: Any) -> str:
    """Spells a value's identity. A text or number that means more has its own `identity`."""
    kind = type(value)
    if kind in _SCALARS:
        return repr(value)
    if kind in PARTS:
        label, names = PARTS[kind]
        spelt = (name for name in names if (kind, name) not in _ADDED or getattr(value, name))
        parts = [f"{name}={identity_of(getattr(value, name))}" for name in spelt]
        return f"{label}({', '.join(parts)})"
    if isinstance(value, dict):
        items = map("{}: {}".format, map(identity_of, value), map(identity_of, value.values()))
        return f"{{{', '.join(items)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(identity_of, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(identity_of, value))}{',' * (len(value) == 1)})"
    if isinstance(value, set | frozenset):
        return f"set({', '.join(sorted(map(identity_of, value)))})"
    if is_dataclass(value):
        raise TypeError(f"{kind.__name__} does not declare its identity")
    return value.identity if hasattr(value, "identity") else repr(value)


def same(one: object, other: object) -> bool:
    return identity_of(one) == identity_of(other)

"""Dataclasses that are quick to define.

`dataclass` compiles up to six methods for each class at every start, which took a sixth of a short
run. Here only `__init__` is compiled, and it is mypy that refuses an assignment to a frozen one.
"""

from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@cache
def _compared_names(kind: Any) -> list[str]:
    return [each.name for each in fields(kind) if each.compare]


def _compared(self: Any) -> tuple[object, ...]:
    return tuple([getattr(self, name) for name in _compared_names(self.__class__)])


def _equal(self: Any, other: Any) -> Any:
    if type(other) is not type(self):
        return NotImplemented
    return self is other or _compared(self) == _compared(other)


def _hash(self: Any) -> int:
    return hash(_compared(self))


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _define(kind: type[T], hashed: object) -> type[T]:
    # Without a docstring, `dataclass` would take the time to write one.
    kind.__doc__ = kind.__doc__ or kind.__name__
    for name, method in (("__eq__", _equal), ("__hash__", hashed), ("__repr__", _repr)):
        if name not in vars(kind):
            setattr(kind, name, method)
    return dataclass(kind, eq=False, repr=False)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(kind: type[T]) -> type[T]:
    return _define(kind, _hash)


@dataclass_transform(field_specifiers=(field,))
def mutable(kind: type[T]) -> type[T]:
    return _define(kind, None)

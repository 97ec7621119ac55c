"""Dataclasses that are quick to define, for the modules that every run imports.

`@dataclass` compiles each method of each class anew, which took a fifth of a short run. These
decorators let it compile `__init__`, and supply the other methods from ordinary functions.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(field_specifiers=(field,))
def mutable(cls: type[T]) -> type[T]:
    _define(cls, hashable=False)
    return cls


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def read_only(cls: type[T]) -> type[T]:
    """Frozen to the type checker alone, since a frozen instance is much slower to build."""
    _define(cls, hashable=True)
    return cls


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """For what the Python API hands out, since its callers may have no type checker."""
    _define(cls, hashable=True, frozen=True)
    return cls


def _define(cls: Any, *, hashable: bool, frozen: bool = False) -> None:
    cls.__doc__ = cls.__doc__ or cls.__name__  # or it would be made from the signature
    dataclass(cls, eq=False, repr=False, frozen=frozen)
    compared = attrgetter(*(each.name for each in fields(cls) if each.compare))
    shown = [each.name for each in fields(cls) if each.repr]

    def is_equal(self: Any, other: Any) -> Any:
        if type(other) is not type(self):
            return NotImplemented
        return compared(self) == compared(other)

    def spelled(self: Any) -> str:
        values = ", ".join(f"{name}={getattr(self, name)!r}" for name in shown)
        return f"{type(self).__qualname__}({values})"

    methods = {
        "__eq__": is_equal,
        "__hash__": (lambda self: hash(compared(self))) if hashable else None,
        "__repr__": spelled,
    }
    for name in methods.keys() - vars(cls).keys():
        setattr(cls, name, methods[name])

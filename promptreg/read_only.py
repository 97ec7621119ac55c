"""A dataclass that is frozen to the type checker alone.

`frozen=True` makes a class slower to define and each instance several times slower to build.
Every run pays for the first, and every case for the second. The results that the Python API hands
out do use `frozen=True`, since its callers may have no type checker.
"""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def read_only(cls: type[T]) -> type[T]:
    return dataclass(unsafe_hash=True)(cls)

"""The quick decorators give what `@dataclass` gives."""

from dataclasses import FrozenInstanceError, dataclass, field, replace

import pytest

from promptreg import records


def point_class(decorator):
    @decorator
    class Point:
        x: int
        note: str = field(default="", compare=False)
        secret: str = field(default="", repr=False)

    return Point


@pytest.mark.parametrize("decorator", [records.mutable, records.read_only, records.frozen])
def test_equality_and_repr_are_a_dataclasss(decorator):
    quick, usual = point_class(decorator), point_class(dataclass)
    assert repr(quick(1, "a", "b")) == repr(usual(1, "a", "b"))
    assert quick(1, "a") == quick(1, "b") != quick(1, "b", "secret")
    assert quick(1) != usual(1)
    assert replace(quick(1), x=2) == quick(2)


def test_only_what_cannot_change_has_a_hash():
    point = point_class(records.read_only)
    assert len({point(1, "a"), point(1, "b"), point(2)}) == 2
    with pytest.raises(TypeError):
        hash(point_class(records.mutable)(1))


def test_a_frozen_one_refuses_an_assignment():
    with pytest.raises(FrozenInstanceError):
        point_class(records.frozen)(1).x = 2

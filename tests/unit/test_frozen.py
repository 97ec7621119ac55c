"""`frozen` compares, hashes and prints as the standard library's frozen dataclass does."""

from dataclasses import dataclass, field, replace

import pytest

from promptreg.frozen import frozen, mutable


@pytest.mark.parametrize("decorate", [frozen, dataclass(frozen=True)])
def test_it_acts_as_a_frozen_dataclass(decorate):
    @decorate
    class Line:
        text: str
        number: int = field(default=1, compare=False)
        secret: str = field(default="", repr=False)

    @decorate
    class Longer(Line):
        pass

    line = Line("a", 2, "key")
    assert repr(line) == f"{Line.__qualname__}(text='a', number=2)"
    assert {line, replace(line, number=3)} == {line}
    assert hash(line) == hash(("a", "key"))
    assert line not in (replace(line, secret=""), Longer("a", 2, "key"), ("a", "key"))


@pytest.mark.parametrize("decorate", [mutable, dataclass])
def test_a_mutable_one_compares_by_value_and_has_no_hash(decorate):
    @decorate
    class Count:
        number: int = 0

    count = Count()
    count.number += 1
    assert count == Count(1) != Count()
    with pytest.raises(TypeError):
        hash(count)

"""`frozen` compares, hashes and prints as the standard library's frozen dataclass does."""

from dataclasses import dataclass, field, replace

import pytest

from promptreg.frozen import frozen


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

"""The table of check kinds."""

import inspect

from promptreg.checks.table import KINDS


def test_every_kind_that_loads_is_evaluated():
    assert all(kind.name == name for name, kind in KINDS.items())
    assert all(inspect.iscoroutinefunction(kind.evaluate) for kind in KINDS.values())

"""The table of check kinds."""

from promptreg.checks.kinds import CONTEXT_KINDS, TEXT_KINDS
from promptreg.suite.check_format import KINDS


def test_every_kind_that_loads_is_evaluated():
    assert KINDS.keys() == {*TEXT_KINDS, *CONTEXT_KINDS, "same_as_base"}

"""Tests through real git and the loopback server: a file or a folder for each command."""

import pytest

pytest.register_assert_rewrite(
    "tests.support.examples", "tests.support.hooks", "tests.support.requests"
)

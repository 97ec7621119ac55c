"""Tests that need no git and no server: a folder for each package."""

import pytest

pytest.register_assert_rewrite("tests.support.loading")

"""`pytest --promptreg`. Without that flag, nothing else is imported and nothing happens.

This module adds the flags. Start at collection.py, which makes a test of each case.
"""

# Every pytest in the environment loads this module, and pytest 6 lacks the annotations' names.
from __future__ import annotations

import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

import pytest

_FILTERS = {
    "prompt": "only this prompt or version",
    "case": "only this id, or glob of ids",
    "category": "only this category",
    "severity": "only this severity",
    "tag": "only cases with this tag",
}


class _AsInstalled:
    """Finds our modules before pytest does.

    It would rewrite the asserts in all of a plugin's package, which takes seconds in a new
    environment.
    """

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("promptreg.") else None


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("promptreg")
    group.addoption(
        "--promptreg", action="store_true", help="collect each promptreg case as a test"
    )
    group.addoption("--promptreg-config", metavar="FILE", help="a promptreg.yaml in a subfolder")
    group.addoption("--promptreg-offline", action="store_true", help="use stored replies only")
    group.addoption(
        "--promptreg-allow-code", action="store_true", help="run applications and `python` checks"
    )
    for name, meaning in _FILTERS.items():
        group.addoption(
            f"--promptreg-{name}", action="append", default=[], metavar=name.upper(), help=meaning
        )
    group.addoption("--promptreg-shard", metavar="I/N", help="every Nth case, from the Ith")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("promptreg"):
        if not hasattr(pytest, "Config"):
            raise pytest.UsageError("--promptreg needs pytest 7 or later. Upgrade pytest.")
        sys.meta_path.insert(0, finder := _AsInstalled())
        config.add_cleanup(lambda: sys.meta_path.remove(finder))
        from promptreg.pytest_plugin.collection import Collection

        config.addinivalue_line("markers", "promptreg: a case of a prompt")
        config.pluginmanager.register(Collection(config), "promptreg-collection")

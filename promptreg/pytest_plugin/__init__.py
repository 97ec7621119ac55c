"""`pytest --promptreg`. Without that flag, nothing else is imported and nothing happens."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("promptreg")
    group.addoption(
        "--promptreg", action="store_true", help="collect each promptreg case as a test"
    )
    group.addoption("--promptreg-config", metavar="FILE", help="a promptreg.yaml in a subfolder")
    group.addoption("--promptreg-offline", action="store_true", help="use stored replies only")
    group.addoption("--promptreg-allow-code", action="store_true", help="run `python` checks")


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("promptreg"):
        from promptreg.pytest_plugin.collection import Collection

        config.addinivalue_line("markers", "promptreg: a case of a prompt")
        config.pluginmanager.register(Collection(), "promptreg-collection")

"""The hook scripts and the example that ship with the package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent


def shipped(path: str) -> Path:
    """Finds a shipped file. A wheel has them inside the package, and a checkout beside it."""
    in_wheel = _PACKAGE / "shipped"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent) / path

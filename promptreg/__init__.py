"""A git hook and linter for prompts. docs/python.md describes the interface, which is `api.py`.

The core runs from `snapshot/` (git) through `prompts/`, `suite/` and `lint/` to `gate/` (the
verdict) and `cli/`. Start at `gate/check.py`. `extensions/` holds all that builds on the core.
"""

# The hook starts on every commit, so nothing is imported until it is used, not even typing.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from promptreg.api import (
        CaseResult,
        Finding,
        LoadedPrompt,
        ModelResult,
        PromptregError,
        Result,
        Summary,
        UsageError,
        check,
        load,
    )

__all__ = [
    "CaseResult",
    "Finding",
    "LoadedPrompt",
    "ModelResult",
    "PromptregError",
    "Result",
    "Summary",
    "UsageError",
    "check",
    "load",
]


def __getattr__(name: str) -> object:
    if name == "__version__":
        from promptreg.version import VERSION

        return VERSION
    if name not in __all__:
        raise AttributeError(f"module 'promptreg' has no attribute {name!r}")
    from promptreg import api

    return getattr(api, name)

"""A git hook and linter for prompts. docs/python.md describes the interface, in `api.py` and
`loaded_prompt.py`.

The core runs from `snapshot/` (git) through `prompts/`, `suite/` and `lint/` to `gate/` (the
verdict) and `cli/`. Start at `gate/check.py`. `extensions/` holds all that builds on the core.
"""

# The hook starts on every commit, so nothing is imported until it is used, not even typing.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from promptreg.api import CaseResult, Finding, ModelResult, Result, Summary, check
    from promptreg.errors import PromptregError, ReplyError, UsageError
    from promptreg.loaded_prompt import LoadedPrompt, load

__all__ = [
    "CaseResult",
    "Finding",
    "LoadedPrompt",
    "ModelResult",
    "PromptregError",
    "ReplyError",
    "Result",
    "Summary",
    "UsageError",
    "check",
    "load",
]
# An application imports these, and so they come from modules that do not import the gate.
_WITHOUT_GATE = {
    **dict.fromkeys(("load", "LoadedPrompt"), "loaded_prompt"),
    **dict.fromkeys(("PromptregError", "ReplyError", "UsageError"), "errors"),
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        from promptreg.version import VERSION

        return VERSION
    if name not in __all__:
        raise AttributeError(f"module 'promptreg' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"promptreg.{_WITHOUT_GATE.get(name, 'api')}"), name)

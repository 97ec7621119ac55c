"""Errors that end a command with a message instead of a traceback."""

from types import ModuleType
from typing import NamedTuple


class PromptregError(Exception):
    """The check could not be made."""

    exit_code = 3


class UsageError(PromptregError):
    """The command was used wrongly, or there is nothing to run."""

    exit_code = 2


class BrokenInstall(Exception):
    """Its cause is a failed import. It is no PromptregError, which callers take for an outage."""


class ImportFault(NamedTuple):
    module: str
    error: BaseException


def raise_if_broken_install(error: BaseException) -> None:
    """For a handler that would blame the user's files or the provider for whatever it catches.

    Libraries import their parts as they need them, so any call into one can fail this way.
    """
    if fault := import_fault(error):
        raise BrokenInstall(f"{fault.module} does not load. Reinstall promptreg.") from error


def import_fault(error: BaseException) -> ImportFault | None:
    """The failed import behind `error`, if there is one."""
    if module := _module_at_fault(error):
        return ImportFault(module, error)
    causes = error.exceptions if isinstance(error, BaseExceptionGroup) else (error.__cause__,)
    return next(filter(None, (import_fault(cause) for cause in causes if cause)), None)


def _module_at_fault(error: BaseException) -> str | None:
    if isinstance(error, ImportError) and error.name:
        return error.name
    if isinstance(error, AttributeError) and isinstance(error.obj, ModuleType):
        return error.obj.__name__  # emptied, or of another release
    if isinstance(error, SyntaxError) and (error.filename or "").endswith(".py"):
        return error.filename
    # A module can raise anything while it loads, so only the traceback tells.
    module = "a module" if isinstance(error, ImportError) else None
    step = error.__traceback__
    while step:
        frame, step = step.tb_frame, step.tb_next
        if frame.f_code.co_name == "<module>" and frame.f_globals.get("__spec__"):
            module = frame.f_globals["__name__"]
        elif frame.f_code.co_filename.startswith("<frozen importlib"):
            module = frame.f_locals.get("fullname") or module or "a module"
    return module

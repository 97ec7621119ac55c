"""Errors that end a command with a message instead of a traceback."""


class PromptregError(Exception):
    """The check could not be made."""

    exit_code = 3


class UsageError(PromptregError):
    """The command was used wrongly, or there is nothing to run."""

    exit_code = 2


class ReplyError(PromptregError):
    """A reply that an application got has no answer, or breaks the prompt's schema."""

"""Why a template cannot be read or filled."""


class TemplateError(Exception):
    remedy = "Correct the template or the variables."

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.line = line


class TooMuch(TemplateError):
    """The template is past a limit on work or size."""

    remedy = "Make its loops, includes and values fewer or smaller."


class MissingVariable(TemplateError):
    def __init__(self, name: str) -> None:
        super().__init__(f"no value for `{name}`")
        self.name = name


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, max(offset, 0)) + 1

"""How much work and text one rendering may take."""

from promptreg import limits
from promptreg.prompts.templates.errors import TemplateError


class Allowance:
    def __init__(self) -> None:
        self._steps = self._characters = 0

    def spend(self, steps: int = 0, characters: int = 0) -> None:
        self._steps += steps
        self._characters += characters
        if self._steps > limits.TEMPLATE_STEPS:
            raise TemplateError(f"the template takes more than {limits.TEMPLATE_STEPS:,} steps")
        if self._characters > limits.FILE_BYTES:
            raise TemplateError("the template renders to more than 16 MiB")

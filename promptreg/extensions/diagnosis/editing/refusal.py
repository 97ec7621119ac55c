"""Why a file of cases is left as it is."""

from promptreg.errors import PromptregError


class Refusal(PromptregError):
    """The edit would be a guess, or would change more than was asked."""

    exit_code = 1

    def __init__(self, why: str, step: str = "Edit the file by hand.") -> None:
        super().__init__(f"Nothing was changed: {why}. {step}")
        self.why = why
        self.step = step

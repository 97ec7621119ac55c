"""What the user is told while calls are under way."""

from typing import Protocol


class Progress(Protocol):
    def __call__(self, done: int, total: int) -> None:
        """The calls finished, and the calls known of."""

    def waiting(self, host: str, seconds: float) -> None:
        """A server has asked for a pause. This is called from the client's thread."""

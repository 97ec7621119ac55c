"""Tells from the answers so far when further calls are of no use."""

from typing import TYPE_CHECKING

from promptreg.reasons import Reason
from promptreg.records import mutable

if TYPE_CHECKING:
    from promptreg.replies.answer import Answer

_GIVE_UPS_THAT_END_A_RUN = 5


@mutable
class Outage:
    # Why no further call is made. None while all is well.
    reason: Reason | None = None
    # One call that brings no reply is enough, as where stored replies can stand in.
    at_first_failure: bool = False
    _give_ups: int = 0

    def note(self, answer: "Answer") -> None:
        self._give_ups = self._give_ups + 1 if answer.gave_up else 0
        failed = self.at_first_failure and answer.reply is None
        if failed or answer.ends_run or self._give_ups >= _GIVE_UPS_THAT_END_A_RUN:
            self.reason = self.reason or Reason(answer.code, answer.problem)

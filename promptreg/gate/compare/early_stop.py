"""Stops paying to confirm a version's failures once one regression is certain."""

from collections import deque

from promptreg.gate.verdict.decision import PASSED_OVER
from promptreg.reasons import Code, Reason
from promptreg.replies.reply import NoReply
from promptreg.replies.tasks import Future

ALREADY_BLOCKED = Reason(Code.ALREADY_BLOCKED, PASSED_OVER)
# Few enough that a suite that broke altogether costs little more than a call for each case.
_CASES_AT_ONCE = 8


class EarlyStop:
    """Gives cases turns for any call after their first samples. Stored replies need none."""

    def __init__(self) -> None:
        self._turns: dict[str, Future[None]] = {}
        self._waiting: deque[Future[None]] = deque()
        self._free = _CASES_AT_ONCE
        self._stopped = self._granting = False

    async def take_turn(self, case_id: str) -> None:
        """Waits for the case's turn.

        Raises NoReply if the version is blocked first. A case that has its turn may finish.
        """
        if case_id not in self._turns:
            self._turns[case_id] = Future()
            self._waiting.append(self._turns[case_id])
            self._grant()
        await self._turns[case_id]

    def finish(self, case_id: str, *, blocks: bool) -> None:
        self._stopped |= blocks
        self._free += case_id in self._turns
        self._grant()

    def _grant(self) -> None:
        if self._granting:
            return  # a case that the loop below resumed has finished without waiting
        self._granting = True
        while self._waiting and (self._stopped or self._free):
            turn = self._waiting.popleft()
            self._free -= 1
            if self._stopped:
                turn.fail(NoReply(ALREADY_BLOCKED.text, ALREADY_BLOCKED.code))
            else:
                turn.set(None)
        self._granting = False

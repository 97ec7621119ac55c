"""Gets the replies for one run of an application, and says while it waits for the model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from promptreg.extensions.apps.network.web import Web
from promptreg.replies.replies import Replies
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.replies.tasks import Task


class AttemptReplies:
    def __init__(
        self,
        replies: Replies,
        web: Web,
        note_waiting: Callable[[object, int], None],
        may_call: Callable[[Request], bool],
    ) -> None:
        self._replies, self._web = replies, web
        self._note_waiting, self._may_call = note_waiting, may_call
        self.asked_live = False
        # A permit to call that did not come at once. The case is run again when it comes.
        self.permit: Task[None] | None = None

    async def get(self, request: Request) -> Reply:
        stores = self._replies.stores._replace(permit=partial(self._permit_now, request))
        own = replace(self._replies, stores=stores)
        reply = Task(self._web.get(request, own))
        self._replies.choices = max(self._replies.choices, own.choices)
        if reply.done:
            return reply.result()
        self.asked_live = True
        self._note_waiting(self, +1)
        try:
            return await reply
        finally:
            self._note_waiting(self, -1)

    async def _permit_now(self, request: Request) -> None:
        """Takes the permit if it is free, and otherwise ends the attempt, to be run again.

        To wait for it would hold a worker that the cases which have a permit may need.
        """
        if not self._may_call(request):
            raise NoReply("this case will be run again")
        if ask := self._replies.stores.permit:
            permit = Task(ask())
            if not permit.done:
                self.permit = permit
                raise NoReply("this case will be run again")
            permit.result()

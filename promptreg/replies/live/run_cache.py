"""The cache as one run uses it: by request, opened on first use, and shared with other runs."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from promptreg.replies.live.access import Access
from promptreg.replies.reply import Reply
from promptreg.replies.request import Request

if TYPE_CHECKING:
    from promptreg.replies.stored.cache import Cache, Measure
    from promptreg.replies.stored.claims import Claims


class RunCache:
    def __init__(self, folder: Path, access: Access, patience: float) -> None:
        """Opens nothing yet. `patience` is the seconds another run may keep a request waiting."""
        self.warnings: list[str] = []
        self._folder, self._access, self._patience = folder, access, patience
        self._claims: Claims | None = None
        # This run's replies, which it must find again even if the disk does not take them.
        self._received: dict[str, Reply] = {}

    @cached_property
    def store(self) -> "Cache":
        from promptreg.replies.stored.cache import Cache

        return Cache(self._folder, self.warnings.append)

    def close(self) -> None:
        if "store" in vars(self):
            self.store.close()

    def address(self, endpoint: str) -> str:
        """Returns where its requests really go."""
        return self._access.route(endpoint).url

    def _place(self, request: Request) -> tuple[str, str]:
        return self.address(request.endpoint), request.key

    def get(self, request: Request) -> Reply | None:
        if received := self._received.get(request.key):
            return received
        reply = self.store.get(*self._place(request))
        # It may have been stored before its secret was known to be one.
        return reply and self._access.route(request.endpoint).reply_without_secrets(request, reply)

    def other_than(
        self, replies: Collection[Reply], request: Request
    ) -> tuple[Reply, float] | None:
        return self.store.other_than(replies, *self._place(request))

    def measure(self, request: Request) -> "Measure | None":
        return self.store.measure(*self._place(request))

    def put(self, request: Request, reply: Reply, seconds: float) -> None:
        self._received[request.key] = reply
        self.store.put(*self._place(request), reply, seconds)

    def drop(self, request: Request) -> bool:
        return self.store.drop(*self._place(request))

    def claim(self, request: Request) -> bool:
        """Tells other runs that this one pays for it. Returns False while another one does."""
        from promptreg.replies.stored.claims import Claims

        self._claims = self._claims or Claims(self._folder, self._patience)
        return self._claims.take(self._claim_name(request))

    def reply_of_another_run(self, request: Request) -> Reply | None:
        """Returns the reply another run stored before dropping its claim, so take that first."""
        reply = self.get(request)
        if reply is None or not request.accepts(reply):
            return None
        self._received[request.key] = reply
        return reply

    def release(self, request: Request) -> None:
        if self._claims:
            self._claims.release(self._claim_name(request))

    def release_all(self) -> None:
        if self._claims:
            self._claims.release_all()

    def _claim_name(self, request: Request) -> str:
        return f"{request.key} {self.address(request.endpoint)}"

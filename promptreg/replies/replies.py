"""Gets a request's reply: from recordings, then the cache, then the model."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from promptreg.frozen import mutable
from promptreg.reasons import Code
from promptreg.replies.live.scheduler import Scheduler
from promptreg.replies.reply import NoReply, Reply
from promptreg.replies.request import Request
from promptreg.replies.stored.recordings import Recordings


class ReplyMode(Enum):
    """How far a request goes for its reply."""

    # The recordings alone, as in a fresh clone that is offline.
    RECORDED = auto()
    # The recordings, then the cache.
    STORED = auto()
    # The recordings, then the cache, then the model.
    LIVE = auto()
    # The model, whatever is stored.
    REFRESH = auto()

    @property
    def reads_cache(self) -> bool:
        return self is not ReplyMode.RECORDED

    @property
    def may_call(self) -> bool:
        return self in (ReplyMode.LIVE, ReplyMode.REFRESH)


class Stores(NamedTuple):
    """Where replies may come from."""

    # Each is read only if those before it lack a reply.
    recordings: Sequence[Callable[[], Recordings]] = ()
    mode: ReplyMode = ReplyMode.LIVE
    # Awaited before a live call. It may raise NoReply.
    permit: Callable[[], Awaitable[None]] | None = None
    # Whether a cached reply is new enough for a refresh.
    is_refreshed: Callable[[Request, Reply], bool] | None = None
    # The lines will be written anew, so a reply that is found under a former key gets today's.
    rekeys: bool = False


@mutable
class Replies:
    scheduler: Scheduler
    stores: Stores
    # The calls that grading a reply to this request will take, for the budget.
    predict_calls: Callable[[Request], Iterable[Request]] = lambda request: ()
    # A merge can leave several replies under one key. `get` takes this one of them, and counts
    # in `choices` how many there were.
    choice: int = 0
    choices: int = 1

    async def get(self, request: Request, later: Iterable[Request] = ()) -> Reply:
        """Returns a request's reply. `later` has stand-ins for the asker's further calls."""
        found = self._stored(request)
        if not found:
            return await self._call(request, chain(self.predict_calls(request), later))
        self.choices = max(self.choices, len(found))
        return found[min(self.choice, len(found) - 1)]

    async def get_all(self, request: Request) -> tuple[Reply, ...]:
        return self._stored(request) or (await self._call(request),)

    def stands_in(self, other: Request, own: Request) -> bool:
        """Says whether the verdict that `own` asks for is recorded under the key of `other`.

        Formats 1 and 2 have every sample's verdict under one key, each on a line of its own.
        """
        for recordings in () if self.stores.mode is ReplyMode.REFRESH else self.stores.recordings:
            by_key = recordings().lines_by_key
            if own.key in by_key:
                return False
            lines = [line for line in by_key.get(other.key, ()) if line.sample == own.sample]
            # A refresh may have replaced it in a file that is read before this one.
            if any(line.reply in self._recorded(other) for line in lines):
                return True
        return False

    async def _call(self, request: Request, follow_ups: Iterable[Request] = ()) -> Reply:
        if self.stores.permit:
            await self.stores.permit()
        fresh = self.stores.mode is ReplyMode.REFRESH
        return await self.scheduler.call(request, follow_ups, fresh=fresh)

    def _stored(self, request: Request) -> tuple[Reply, ...]:
        """Returns the stored replies. Raises NoReply if there is none, and no call may be made."""
        mode = self.stores.mode
        if mode is ReplyMode.REFRESH:
            is_refreshed = self.stores.is_refreshed
            cached = self.scheduler.cache.get(request) if is_refreshed else None
            return (cached,) if is_refreshed and cached and is_refreshed(request, cached) else ()
        if recorded := self._recorded(request.former or request):
            return recorded
        cached = self.scheduler.cache.get(request) if mode.reads_cache else None
        if cached and request.accepts(cached):
            return (cached,)
        if not mode.may_call:
            raise NoReply("no stored reply", Code.NOT_STORED)
        return ()

    def _recorded(self, request: Request) -> tuple[Reply, ...]:
        files = self.stores.recordings
        for recordings in files:
            if request.sample and recordings().is_outdated(request.key, files[0]()):
                continue
            found = recordings().by_key.get(request.key, ())
            if found and all(map(request.accepts, found)):
                return self._with_own_reply(request, recordings(), found)
        return ()

    def _with_own_reply(
        self, request: Request, file: Recordings, found: tuple[Reply, ...]
    ) -> tuple[Reply, ...]:
        """Adds this clone's own reply to a line that seems edited, so that the worse one counts."""
        if not (self.stores.mode.reads_cache and file.witness and file.witness.questions(file)):
            return found
        other = self.scheduler.cache.other_than(found, request)
        if other is None or not request.accepts(own := other[0]):
            return found
        pairs = [(line, line._replace(reply=own)) for line in file.lines_by_key[request.key]]
        if not file.witness.doubts(file, pairs, other[1]):
            return found
        return (own,) if file.witness.restores else (own, *found)

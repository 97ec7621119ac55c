"""Goes through logs and keeps the requests that make new cases."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from promptreg import limits
from promptreg.importer.logs.drafts import Draft, Wishes
from promptreg.importer.logs.exchanges import Exchange, exchanges_in
from promptreg.importer.logs.lines import Line, read_lines
from promptreg.importer.logs.matching import Match, Matcher
from promptreg.importer.logs.messages import Unusable, chat_messages
from promptreg.parsing.field_types import Json
from promptreg.prompts.templates.errors import TemplateError
from promptreg.replies.messages import Message
from promptreg.suite.loading import Prompt, Suite

# What one run writes. This bounds its memory, and keeps a file within what can be loaded.
MOST_CASES = 10_000
MOST_BYTES = 4 * limits.MIB
_LEAST_LIKENESS = 0.5
NO_REQUEST = "no request with messages"
OTHER_SYSTEM = "another system prompt"
NO_MATCH = "the messages do not fit the prompt's template"


@dataclass
class Skipped:
    first: str
    count: int = 0


class Selection:
    def __init__(self, suite: Suite, wishes: Wishes) -> None:
        self._prompts, self._wishes = suite.prompts, wishes
        self._matchers = [Matcher(each) for each in reversed(list(suite.versions))]
        cases = [(prompt, case) for prompt in suite.prompts.values() for case in prompt.cases]
        self._ids = {case.id for _, case in cases}
        self._seen: set[str] = set()
        for prompt, case in (each for each in cases if not each[1].attachments):
            with suppress(Unusable):
                self._seen.add(_digest(prompt, case.vars, chat_messages(list(case.history))))
        self._room = min(MOST_CASES, limits.CASES - len(cases))
        self._bytes = 0
        self._awaiting_reply: dict[str, Draft] = {}
        self.drafts: list[Draft] = []
        self.skipped: dict[str, Skipped] = {}
        self.duplicates = 0
        # How many cases were logged with a system prompt that is not today's.
        self.with_other_system = 0

    @property
    def is_full(self) -> bool:
        return len(self.drafts) >= self._room or self._bytes >= MOST_BYTES

    @property
    def _is_done(self) -> bool:
        return self.is_full or len(self.drafts) == self._wishes.limit

    def read(self, path: str) -> None:
        for line in read_lines(path):
            if self._is_done and not self._awaiting_reply:
                return
            self._take_line(line, f"{path}:{line.number}")

    def _take_line(self, line: Line, place: str) -> None:
        try:
            exchanges = list(exchanges_in(line.value))
        except (RecursionError, ValueError):
            exchanges = []
        if not exchanges:
            self._skip(line.fault or NO_REQUEST, place)
        for exchange in exchanges:
            try:
                self._take(exchange)
            except Unusable as reason:
                self._skip(str(reason), place)
            except RecursionError:
                self._skip("nested too deeply", place)

    def _skip(self, reason: str, place: str) -> None:
        self.skipped.setdefault(reason, Skipped(place)).count += 1

    def _take(self, exchange: Exchange) -> None:
        if exchange.request is None:
            if answered := self._awaiting_reply.pop(exchange.custom_id, None):
                answered.reply = exchange.reply()
                self._bytes += _size(answered.reply)
            return
        if self._is_done:
            return
        messages, reply = exchange.conversation()
        if any(isinstance(message.get("content"), list) for message in messages):
            raise Unusable("a message holds an image, a file or audio")
        match, is_whole = self._match(messages)
        if self._wishes.prompt not in (None, match.version.prompt):
            raise Unusable(f"a request of the prompt `{match.version.prompt}`")
        digest = _digest(self._prompts[match.version.prompt], match.variables, match.history)
        if digest in self._seen:
            self.duplicates += 1
            return
        size = _size([match.variables, match.history, reply])
        if size > MOST_BYTES:
            raise Unusable(f"the case would be over {MOST_BYTES // limits.MIB} MiB")
        draft = Draft(self._free_id(digest), match, reply)
        self._seen.add(digest)
        self._bytes += size
        self.drafts.append(draft)
        self.with_other_system += not is_whole
        if exchange.custom_id and reply is None and self._wishes.expect:
            self._awaiting_reply[exchange.custom_id] = draft

    def _free_id(self, digest: str) -> str:
        """The same request gets the same id on any branch, unless an edited case has kept it."""
        ids = (f"{self._wishes.name}-{digest[:length]}" for length in range(8, 65))
        free = next(each for each in ids if each not in self._ids)
        self._ids.add(free)
        return free

    def _match(self, messages: Sequence[Message]) -> tuple[Match, bool]:
        """The best match, and whether it covers the system prompt."""

        def is_chosen(match: Match) -> bool:
            return match.version.prompt == self._wishes.prompt

        if matches := [match for each in self._matchers if (match := each.whole(messages))]:
            return max(matches, key=lambda match: (_wording(match), is_chosen(match))), True
        partial = [
            (each.likeness(messages), match)
            for each in self._matchers
            if (match := each.apart_from_system(messages))
        ]
        if not partial:
            raise Unusable(NO_MATCH)
        if self._wishes.any_system:
            return max(partial, key=lambda pair: (is_chosen(pair[1]), pair[0]))[1], False
        likeness, match = max(partial, key=lambda pair: (pair[0], is_chosen(pair[1])))
        if likeness < _LEAST_LIKENESS:
            raise Unusable(OTHER_SYSTEM)
        return match, False


def _wording(match: Match) -> int:
    """Higher if the prompt explains more of the messages, and leaves less to the case."""
    return -len(str(list(match.variables.values()))) - len(str(match.history))


def _size(value: object) -> int:
    try:
        return len(json.dumps(value, ensure_ascii=False).encode())
    except UnicodeEncodeError:
        raise Unusable("a text is cut in the middle of a character") from None


def _digest(prompt: Prompt, variables: Json, history: Sequence[Message]) -> str:
    """Equal for two cases that ask today's prompt the same. Providers make up the ids of calls."""
    version = next((v for v in reversed(prompt.versions) if v.active), prompt.versions[-1])
    try:
        messages = version.render(variables, history)
    except TemplateError:
        raise Unusable(f"it lacks a variable that {version.path} needs") from None
    said = [
        (
            m["role"],
            str(m.get("content", "")).strip(),
            [c["function"] for c in m.get("tool_calls", ())],
        )
        for m in messages
    ]
    return hashlib.sha256(json.dumps([prompt.name, said]).encode()).hexdigest()

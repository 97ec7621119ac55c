"""Goes through logs and keeps the requests that make new cases."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from promptreg import limits
from promptreg.checks.case import Case
from promptreg.extensions.importers.logs.answers import NO_LABEL, LoggedAnswer, answer_of, meets
from promptreg.extensions.importers.logs.batches import BatchFiles
from promptreg.extensions.importers.logs.drafts import CaseDraft, LogOptions
from promptreg.extensions.importers.logs.exchanges import LoggedExchange, exchanges_in
from promptreg.extensions.importers.logs.lines import LogLine, read_lines
from promptreg.extensions.importers.logs.matching import Match, Matcher
from promptreg.extensions.importers.logs.messages import Unusable, chat_messages
from promptreg.parsing.field_types import Json
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import Version
from promptreg.replies.messages import Message
from promptreg.suite.loading import Prompt, Suite
from promptreg.wording import quote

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

    def __str__(self) -> str:
        return f"{self.count} ({'first ' * (self.count > 1)}at {self.first})"


def room_in(suite: Suite) -> int:
    """Returns how many cases one run may add."""
    return min(MOST_CASES, limits.CASES - sum(len(each.cases) for each in suite.prompts.values()))


def current_version(prompt: Prompt) -> Version:
    return next((each for each in reversed(prompt.versions) if each.active), prompt.versions[-1])


class Selection:
    def __init__(self, suite: Suite, options: LogOptions) -> None:
        self._prompts, self._options = suite.prompts, options
        self._matchers = [Matcher(each) for each in reversed(list(suite.prompt_versions))]
        cases = [(prompt, case) for prompt in suite.prompts.values() for case in prompt.cases]
        self._ids = {case.id for _, case in cases}
        self._seen: dict[str, Case | CaseDraft] = {}
        for prompt, case in (each for each in cases if not each[1].attachments):
            with suppress(Unusable):
                self._seen[_digest(prompt, case.vars, chat_messages(list(case.history)))] = case
        self._room = room_in(suite)
        self._bytes = 0
        self._batches = BatchFiles()
        # The ids of the drafts whose call went wrong, which a retry may follow.
        self._unanswered: set[str] = set()
        self.drafts: list[CaseDraft] = []
        self.skipped: dict[str, Skipped] = {}
        self.duplicates = 0
        # By case: its label or object, and the first other one that the log has for its request.
        self.conflicts: dict[str, str] = {}
        # How many cases were logged with a system prompt that is not today's.
        self.with_other_system = 0

    @property
    def is_full(self) -> bool:
        return len(self.drafts) >= self._room or self._bytes >= MOST_BYTES

    @property
    def _is_done(self) -> bool:
        return self.is_full or len(self.drafts) == self._options.limit

    def read(self, path: str) -> None:
        for line in read_lines(path):
            if self._is_done and not (self._batches or self._unanswered):
                return
            self._take_line(line, f"{path}:{line.number}")

    def _take_line(self, line: LogLine, place: str) -> None:
        try:
            exchanges = list(exchanges_in(line.value))
        except (RecursionError, ValueError):
            exchanges = []
        if not exchanges:
            self._skip(line.fault or NO_REQUEST, place)
        for exchange in exchanges:
            try:
                self._take(exchange, place)
            except Unusable as reason:
                self._skip(str(reason), place)
            except RecursionError:
                self._skip("nested too deeply", place)

    def _skip(self, reason: str, place: str) -> None:
        if not self._is_done:
            self.skipped.setdefault(reason, Skipped(place)).count += 1

    def _take(self, exchange: LoggedExchange, place: str) -> None:
        if exchange.request is None:
            reply = exchange.reply()
            if draft := self._batches.answered(exchange.custom_id, has_failed=bool(reply.fault)):
                self._add_reply(draft, answer_of(reply, draft.match.version), place)
            return
        count, draft = len(self.drafts), None
        try:
            if self._unanswered or not self._is_done:
                draft = self._draft_for(exchange, place)
        finally:
            if exchange.custom_id and self._options.expect and exchange.response is None:
                self._batches.ask(exchange.custom_id, draft, is_new=len(self.drafts) > count)

    def _draft_for(self, exchange: LoggedExchange, place: str) -> CaseDraft | None:
        """Returns a new draft for the exchange, or the draft that it duplicates."""
        messages, reply = exchange.conversation()
        if any(isinstance(message.get("content"), list) for message in messages):
            raise Unusable("a message holds an image, a file or audio")
        match, is_whole = self._match(messages)
        if self._options.prompt not in (None, match.version.prompt):
            raise Unusable(f"a request of the prompt `{match.version.prompt}`")
        digest = _digest(self._prompts[match.version.prompt], match.variables, match.history)
        answer = answer_of(reply, match.version)
        if not self._options.expect:
            answer = answer._replace(expected=None)
        if known := self._seen.get(digest):
            self.duplicates += not self._is_done
            if isinstance(known, CaseDraft):
                self._add_reply(known, answer, place)
                return known
            self._disputes(known.id, known.expected, answer.expected, place)
            return None
        if self._is_done:
            return None
        size = _size([match.variables, match.history, answer.expected])
        if size > MOST_BYTES:
            raise Unusable(f"the case would be over {MOST_BYTES // limits.MIB} MiB")
        draft = self._seen[digest] = CaseDraft(self._free_id(digest), match, answer)
        self._bytes += size
        self.drafts.append(draft)
        self.with_other_system += not is_whole
        if reply.fault and self._options.expect:
            self._unanswered.add(draft.id)
        return draft

    def _add_reply(self, draft: CaseDraft, answer: LoggedAnswer, place: str) -> None:
        """Takes in another reply to the draft's request."""
        held = draft.answer
        if self._disputes(draft.id, held.expected, answer.expected, place):
            draft.is_disputed = True
        elif answer.usefulness > held.usefulness or held.fault == NO_LABEL:
            size = 0 if answer.expected is None else _size(answer.expected)
            if self._bytes + size > 2 * MOST_BYTES:
                answer, size = LoggedAnswer(fault="the logged replies are too large for one run"), 0
            draft.answer = answer
            self._bytes += size
        if not draft.answer.fault:
            self._unanswered.discard(draft.id)

    def _disputes(self, case_id: str, expected: Any, found: Any, place: str) -> bool:
        if expected is None or found is None or meets(expected, found):
            return False
        self.conflicts.setdefault(case_id, f"{quote(expected)}, and {quote(found)} at {place}")
        return True

    def _free_id(self, digest: str) -> str:
        """Takes an id that is the same on any branch, unless an edited case has kept that one."""
        ids = (f"{self._options.name}-{digest[:length]}" for length in range(8, 65))
        free = next(each for each in ids if each not in self._ids)
        self._ids.add(free)
        return free

    def _match(self, messages: Sequence[Message]) -> tuple[Match, bool]:
        """Returns the best match, and whether it covers the system prompt."""

        def is_chosen(match: Match) -> bool:
            return match.version.prompt == self._options.prompt

        if matches := [match for each in self._matchers if (match := each.whole(messages))]:
            return max(matches, key=lambda match: (_wording(match), is_chosen(match))), True
        partial = [
            (each.likeness(messages), match)
            for each in self._matchers
            if (match := each.apart_from_system(messages))
        ]
        if not partial:
            raise Unusable(NO_MATCH)
        if self._options.any_system:
            return max(partial, key=lambda pair: (is_chosen(pair[1]), pair[0]))[1], False
        likeness, match = max(partial, key=lambda pair: (pair[0], is_chosen(pair[1])))
        if likeness < _LEAST_LIKENESS:
            raise Unusable(OTHER_SYSTEM)
        return match, False


def _wording(match: Match) -> int:
    """Scores a match higher if the prompt explains more, and leaves less to the case."""
    return -len(str(list(match.variables.values()))) - len(str(match.history))


def _size(value: object) -> int:
    try:
        return len(json.dumps(value, ensure_ascii=False).encode())
    except UnicodeEncodeError:
        raise Unusable("a text is cut in the middle of a character") from None


def _digest(prompt: Prompt, variables: Json, history: Sequence[Message]) -> str:
    """Hashes what a case asks today's prompt, without the ids of calls, which providers make up."""
    version = current_version(prompt)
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

"""Ties the results of a batch to its requests, by their `custom_id`."""

from hashlib import sha256

from promptreg.extensions.importers.logs.drafts import CaseDraft

SHARED_ID = "two requests have its `custom_id`; give each batch's results right after its requests"
# Past this, a duplicate's result is not waited for. That bounds the memory.
_MOST_WAITING = 100_000


class BatchFiles:
    def __init__(self) -> None:
        # None where two requests wait under one id, so that a result could be either's.
        self._waiting: dict[bytes, CaseDraft | None] = {}
        # Those whose result was a failure, for which a later file may have a retry.
        self._failed: dict[bytes, CaseDraft] = {}

    def __bool__(self) -> bool:
        return bool(self._waiting or self._failed)

    def ask(self, custom_id: str, draft: CaseDraft | None, *, is_new: bool = False) -> None:
        """Notes a request to await its result. Each must be noted, as None if it makes no case."""
        key = _key(custom_id)
        self._failed.pop(key, None)
        if (other := self._waiting.get(key, draft)) is not draft:
            self._waiting[key] = None
            for each in (other, draft):
                if each and each.answer.fault:
                    each.answer = each.answer._replace(fault=SHARED_ID)
        elif draft and (is_new or len(self._waiting) + len(self._failed) < _MOST_WAITING):
            self._waiting[key] = draft

    def answered(self, custom_id: str, *, has_failed: bool) -> CaseDraft | None:
        key = _key(custom_id)
        draft = self._waiting.pop(key, None) or self._failed.pop(key, None)
        if draft and has_failed:
            self._failed[key] = draft
        return draft


def _key(custom_id: str) -> bytes:
    return sha256(custom_id.encode(errors="surrogatepass")).digest()

"""The images and PDFs of a page."""

import posixpath
from collections.abc import Callable, Iterator
from typing import NamedTuple

from promptreg import limits
from promptreg.gate.verdict.result import CaseResult
from promptreg.parsing.attachment import Attachment
from promptreg.report import phrases


class Figure(NamedTuple):
    caption: str
    filename: str
    sha256: str
    is_image: bool
    # Makes its data URL. None if the page has no room for the file.
    url: Callable[[], str] | None


class Figures:
    """Puts attachments on a page while it has room. The worst cases ask first, and so get it."""

    def __init__(self) -> None:
        self._room = limits.PAGE_ATTACHMENT_BYTES
        self._embedded: set[str] = set()

    def of(self, case: CaseResult) -> Iterator[Figure]:
        """Yields the case's files, and then those that only the base sent."""
        yield from (self._figure(each, "") for each in case.attachments)
        base = case.evidence.base if case.evidence else None
        own = {each.sha256 for each in case.attachments}
        for each in base.case.attachments if base else ():
            if each.sha256 not in own:
                yield self._figure(each, "In the base: ")

    def _figure(self, file: Attachment, lead: str) -> Figure:
        if file.sha256 not in self._embedded and file.size <= self._room:
            self._embedded.add(file.sha256)
            self._room -= file.size
        url = file.data_url if file.sha256 in self._embedded else None
        caption, filename = lead + phrases.attachment(file), posixpath.basename(file.name)
        return Figure(caption, filename, file.sha256, file.is_image, url)

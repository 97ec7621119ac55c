"""Notices writes that got past an export, where the system lets nothing cover the checkout."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from promptreg.replies.reply import NoReply
from promptreg.wording import some


def require_untouched(checkout: Path, packages: Iterable[str], texts: str, since: float) -> None:
    """Raises NoReply if a package was written to, or a checkout whose path is in `texts`.

    The user may be at work in the checkout, so a change there does not tell by itself.
    """
    spellings = {str(checkout)}
    with suppress(ValueError, RuntimeError):
        below = checkout.relative_to(Path.home().resolve())
        spellings |= {f"{home}/{below}" for home in ("~", "$HOME", "${HOME}")}
    folders = [str(checkout)] if any(each in texts for each in spellings) else packages
    if written := sorted(_written_under(folders, since, time.time() + 2)):
        raise NoReply(
            f"{some(written)} changed while the application ran. If it wrote there, check the "
            "file, and give it paths from the current folder. If you did, run this again"
        )


def _written_under(folders: Iterable[str], start: float, end: float) -> Iterator[str]:
    """Yields the files that were written in that time, and the folders that only lost one."""
    for folder in folders:
        with suppress(OSError):
            entries = list(os.scandir(folder))
            new = {
                e.name for e in entries if start <= e.stat(follow_symlinks=False).st_mtime <= end
            }
            if not new and start <= os.stat(folder).st_mtime <= end:
                yield folder
            for each in (e for e in entries if e.name != ".git" and "cache" not in e.name.lower()):
                if each.is_dir(follow_symlinks=False):
                    yield from _written_under([each.path], start, end)
                elif each.name in new:
                    yield each.path

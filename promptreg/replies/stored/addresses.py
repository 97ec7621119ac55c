"""Spells a server's address for the cache, where no credential may be stored."""

import hashlib
import re
from functools import lru_cache

_LOGIN = re.compile(r"(?<=://)[^/]*@")
_CREDENTIAL = re.compile(
    r"(x-)?(api|access|auth|client|subscription)?[-_]?"
    r"(key|token|secret|pass(word)?|pwd|auth|code|sig(nature)?)=",
    re.IGNORECASE,
)
# Some gateways take the key as a part of the path. A digest is shorter than this.
_LONG_STEP = re.compile(r"(?<=[^/]/)[^/]{20,}")


@lru_cache
def stored_address(url: str) -> str:
    """Returns an address without its credentials. A plain or already stored one stays as it is.

    A login and a credential in the query are left out, so that a new one finds the same replies.
    The rest of the query may pick a model or be a credential of another name, so a digest stays.
    """
    place, *query = re.split("[?&#]", _LOGIN.sub("", url, count=1))
    place = _LONG_STEP.sub(lambda step: _digest(step[0]), place.rstrip("/"))
    rest = "&".join(each for each in query if each and not _CREDENTIAL.match(each))
    return f"{place}/{_digest(rest)}" if rest else place


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]

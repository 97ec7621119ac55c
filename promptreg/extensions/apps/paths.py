"""Translates between a path in the checkout and the same path in an export."""

import json
import re
from pathlib import Path


class Paths:
    """Translates an export's folder, which differs between runs, out of requests and replies."""

    def __init__(self, checkout: Path, root: Path) -> None:
        self._checkout, self._root = str(checkout), str(root)
        self._in_json = {
            _in_json(self._root, as_ascii): _in_json(self._checkout, as_ascii)
            for as_ascii in (True, False)
        }

    def to_export(self, text: str) -> str:
        return re.sub(_whole(re.escape(self._checkout)), lambda _: self._root, text)

    def to_checkout(self, text: str) -> str:
        return text.replace(self._root, self._checkout)

    def json_to_checkout(self, body: bytes) -> bytes:
        for root, checkout in self._in_json.items():
            body = body.replace(root, checkout)
        return body

    def json_to_export(self, body: bytes) -> bytes:
        """Moves paths to the export in JSON that promptreg wrote, which is in ASCII."""
        checkout, root = (_in_json(each, True) for each in (self._checkout, self._root))
        return re.sub(_whole(re.escape(checkout.decode())).encode(), lambda _: root, body)


def _in_json(path: str, as_ascii: bool) -> bytes:
    return json.dumps(path, ensure_ascii=as_ascii)[1:-1].encode(errors="backslashreplace")


def _whole(pattern: str) -> str:
    """Keeps a pattern from matching part of another name. It may follow an escaped line break."""
    return rf"(?:(?<![\w.-])|(?<=\\n)){pattern}(?![\w-]|\.\w)"

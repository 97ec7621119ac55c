"""Finds where a server's answer holds the model's text."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from promptreg.extensions.apps.answers import BadAnswer, documents_in, reply_in

# By these, the events of a stream say what they are.
_KINDS = ("type", "event")


def reply_path(body: str, said: str) -> str | None:
    """Returns the `reply` that selects the least around `said`, or None if none selects it.

    It is empty if the whole answer serves.
    """
    documents, wanted = documents_in(body), said.strip()
    paths = [path for each in documents for path in _paths(each, "$")]
    # Other events may use the same field in another case, as for a tool's progress.
    of_kind = [
        path
        for each in documents[: 1000 * (len(documents) > 1)]
        for key in _KINDS
        if isinstance(each, dict) and re.fullmatch(r"[\w.:-]+", str(each.get(key, "")))
        for path in _paths(each, f"$[?@.{key}=='{each[key]}']")
    ]
    sizes = {}
    for path in dict.fromkeys(("", *of_kind, *sorted(paths, key=len))):
        with suppress(BadAnswer):
            if wanted and wanted in (reply := reply_in(body, path)):
                sizes[path] = len(reply.strip())
    return min(sizes, key=sizes.__getitem__, default=None)


def _paths(value: Any, path: str) -> Iterator[str]:
    """Yields the path of each text. Of a list, it takes the last item, the first, and all."""
    if isinstance(value, str):
        yield path
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _paths(each, member(path, key))
    elif isinstance(value, list) and value and path.count("[") < 4:
        for index in ("-1", "0", "*") if value[1:] else ("-1",):
            yield from _paths(value[0 if index == "0" else -1], f"{path}[{index}]")


def member(path: str, key: str) -> str:
    """Extends a JSONPath by a field's name."""
    is_plain = re.fullmatch(r"[A-Za-z_]\w*", key)
    return f"{path}.{key}" if is_plain else f"{path}[{json.dumps(key, ensure_ascii=False)}]"

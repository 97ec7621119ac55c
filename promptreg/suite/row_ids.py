"""Ids for the cases of a file that gives none."""

import hashlib
import json
import re
from collections.abc import Collection

from promptreg.checks.case import map_texts
from promptreg.parsing.field_types import FileText, Json


class MadeId(str):
    """An id that nobody wrote. It follows from the case's input, and says nothing more."""

    __slots__ = ()


class RowIds:
    def __init__(self, name: str, variables: Collection[str], salt: str = "") -> None:
        """`name` starts each id, and `salt` tells apart two files of that name."""
        self._name = re.sub(r"[^\w.-]+", "-", name).strip("-") or "case"
        self._variables, self._salt = variables, salt
        self._counts: dict[str, int] = {}

    def next(self, fields: Json) -> MadeId:
        """Hashes what a case asks, so that sorting, or editing a check or a note, keeps its id."""
        given = fields.get("vars", {}) | ({"input": fields["input"]} if "input" in fields else {})
        asked = [
            {name: given[name] for name in given if name in self._variables} or given,
            fields.get("history", ()),
            [each.name for each in fields.get("attachments", ())],
            [turn.input for turn in fields.get("then", ())],
        ]
        asked = map_texts(asked, lambda text: text.path if isinstance(text, FileText) else text)
        text = json.dumps([self._salt, asked], sort_keys=True)
        digest = hashlib.sha256(text.encode()).hexdigest()[:8]
        count = self._counts[digest] = self._counts.get(digest, 0) + 1
        return MadeId(f"{self._name}-{digest}" + f"-{count}" * (count > 1))

"""Rules on the characters of a file."""

import re
import unicodedata
from collections.abc import Iterator

from promptreg.lint.scope import all_templates, warning
from promptreg.parsing.findings import Fault
from promptreg.parsing.reader import conflict_in
from promptreg.suite.loading import Suite

# A black flag followed by tag characters is a regional flag, so it is matched and passed over.
_INVISIBLE = re.compile(
    "\U0001f3f4[\U000e0030-\U000e007a]{2,7}\U000e007f"
    "|([\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff"
    "\U000e0001-\U000e007f])"
)


def conflict_marker(suite: Suite) -> Iterator[Fault]:
    reported = {fault.place.file for fault in suite.faults if fault.rule == "conflict-marker"}
    for path, source in suite.reader.sources.items():
        if path not in reported and (conflict := conflict_in(source)):
            yield Fault(
                "conflict-marker", conflict.fault.place, str(conflict), conflict.fault.remedy
            )


def invisible_character(suite: Suite) -> Iterator[Fault]:
    for template in all_templates(suite):
        found = [match for match in _INVISIBLE.finditer(template.text) if match[1]]
        if not found:
            continue
        character = found[0][1]
        name = unicodedata.name(character, "control character").lower()
        others = f", and {len(found) - 1} more" if len(found) > 1 else ""
        yield warning(
            "invisible-character",
            template.place_at(found[0].start()),
            f"invisible U+{ord(character):04X} ({name}){others}",
            "Delete it: the model reads it, and reviewers cannot.",
        )

"""The kind that holds a reply's citations to what was sent."""

import re
from collections.abc import Iterator
from contextlib import suppress

from promptreg.checks import patterns
from promptreg.checks.case import Check, CheckKind, Context
from promptreg.checks.faults import invalid
from promptreg.checks.kinds.regex import lint_patterns
from promptreg.checks.kinds.text import SOUGHT
from promptreg.checks.outcome import PASS, CheckError, Outcome, failure
from promptreg.checks.select import no_value, select
from promptreg.checks.sent import require_sent
from promptreg.parsing.findings import Fault
from promptreg.parsing.scalars import as_text
from promptreg.wording import quote, some


def _citations(pattern: str, text: str) -> list[str]:
    found = (text[start:end].strip() for start, end in patterns.spans(pattern, text))
    return list(filter(None, found))


def _stands_alone(citation: str, text: str) -> bool:
    """Finds a citation, but not `kb-1` in `kb-12`, nor `3.1` in `3.1.2`."""
    before = r"(?<!\w)(?<!\w[-.])" if citation[0].isalnum() else ""
    after = r"(?![-./]?\w)" if citation[-1].isalnum() else ""
    return bool(re.search(before + re.escape(citation) + after, text))


async def _cites(check: Check[str], context: Context) -> Outcome:
    values = select(check, context.reply.answer)
    if not values:
        return no_value(check, context.reply.answer)
    by_value = [_citations(check.value, as_text(each)) for each in values]
    if not (all if check.every else any)(by_value):
        return failure(f"no citation matches /{check.value}/")
    sent = require_sent(context.transcript)
    known = set(_citations(check.value, sent))
    cited = dict.fromkeys(each for found in by_value for each in found)
    if invented := tuple(e for e in cited if e not in known and not _stands_alone(e, sent)):
        reason = f"cites {some([quote(each) for each in invented])}, which the model was not sent"
        # The reply does cite, so this must not satisfy `none_of`.
        return Outcome("fail", reason, unread=True, unsupported=invented)
    return PASS


def _lint(check: Check[str]) -> Iterator[Fault]:
    yield from lint_patterns(check, [check.value])
    with suppress(CheckError):
        if patterns.search(check.value, "") is not None:
            remedy = "Remove a stray |, or write + in place of * or ?."
            yield invalid(check, "the pattern matches the empty text, which cites nothing", remedy)


KINDS = (
    CheckKind(
        "cites",
        "The reply has a match of this pattern, and the model was sent each match.",
        SOUGHT,
        _cites,
        _lint,
        cell=None,
        reads_sent=True,
    ),
)

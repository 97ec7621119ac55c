"""Teaching to the test: an edit that puts a case's input into the prompt.

The case then passes for a reason that no user's question will have.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from promptreg.checks.case import Case, texts_in
from promptreg.prompts.version import Version

# An input of fewer words is short. Of a longer one, this many words in a row count.
_SHORTEST, _RUN = 5, 8
# A run with fewer telling words is a common phrase, and so is one that this many inputs share.
_TELLING, _SHARED_BY = 3, 3
_PLAIN = (
    "a about am an and any are as at be but by can could d did do does for from get had has have "
    "hello help hi how i if in is it know like ll m me much my need no not of on or our please re "
    "s so t tell thank thanks that the there this to us ve very want was we were what when where "
    "which who why will with would you your"
)
# Chinese and Japanese have no spaces, and there two characters make about a word.
_WORD = r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+"
_NOT_A_PROMPT = r"(?i)(?<![a-z])(tests?|spec|docs?|readme|changelog|examples?)(?![a-z])"


def taught(
    version: Version, before: Sequence[Version], cases: Sequence[Case], base_cases: Sequence[Case]
) -> Iterator[Case]:
    """Yields the cases whose input `version` holds, and none of the base's versions did."""
    new, old = _texts(version, before)
    plain = set(_PLAIN.split())

    @cache
    def added(length: int) -> set[tuple[str, ...]]:
        runs = [{run for text in side for run in _runs(text, length)} for side in (new, old)]
        return {run for run in runs[0] - runs[1] if len(set(run) - plain) >= _TELLING}

    @cache
    def copied(text: str) -> set[tuple[str, ...]]:
        words = _words(text)
        scale = (
            2 if sum(len(each) == 1 and each >= "\u3040" for each in words) * 2 > len(words) else 1
        )
        length = min(len(words), _RUN * scale)
        is_short = length < _SHORTEST * scale
        return set() if is_short or not added(length) else added(length) & {*_runs(text, length)}

    # Only the base says what is common, or a few copies of a case would make its input so.
    values = Counter(text for case in base_cases for text in {*texts_in(case.vars)})
    inputs = {text for case in base_cases for text in _inputs(case, values)}
    runs = Counter(run for text in inputs for run in copied(text))
    for case in cases:
        if any(runs[run] < _SHARED_BY for text in _inputs(case, values) for run in copied(text)):
            yield case


def _words(text: str) -> list[str]:
    return re.findall(_WORD, text.casefold())


def _runs(text: str, length: int) -> Iterable[tuple[str, ...]]:
    words = _words(text)
    return zip(*(words[start:] for start in range(length)), strict=False)


def _inputs(case: Case, values: Counter[str]) -> Iterator[str]:
    """Yields what the user says. A variable that cases share is more like a part of the prompt."""
    said = [each["content"] for each in case.history if each["role"] == "user"]
    yield from texts_in([case.vars.get("input"), said, [turn.input for turn in case.then]])
    yield from (text for text in texts_in(case.vars) if values[text] < 2)


def _texts(version: Version, before: Sequence[Version]) -> tuple[list[str], list[str]]:
    """Returns what may be sent to the model now, and what could be before."""
    if version.runs_code:
        files = [
            e for e in version.changed_files(before[-1]) or () if not re.search(_NOT_A_PROMPT, e[0])
        ]
        # What was only moved from one file to another is among the old texts.
        return [new for _, _, new in files], [old for _, old, _ in files]
    return list(_sent(version)), [text for each in before for text in _sent(each)]


def _sent(version: Version) -> Iterator[str]:
    if prompt := version.as_prompt:
        yield from (each.text for each in prompt.texts.values())
        tools, schema = [each.written for each in prompt.tools], prompt.schema
        yield from texts_in(
            [tools, schema and schema.body, prompt.defaults, prompt.settings.values]
        )

"""The checks of an application's first case, from what its first run did."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from promptreg.extensions.apps.setup.trial import Trial
from promptreg.parsing.field_types import Json
from promptreg.replies.messages import text_of

# The likelier a phrase is to be a fact, and not a choice of words, the earlier its pattern.
_FACTS = (
    r"(?<![\w.,:-])\d+(?:[.,]\d+)* [^\W\d_]{3,}\b",
    r"(?<![\w.,:-])\d+(?:[.,]\d+)*(?![\w:-]|[.,]\d)",
    r"(?<=[a-z,] )[A-Z][^\W\d_]{2,}\b",
)
_WORD = r"\b[^\W\d_]{4,}\b"
# In a script that has no spaces, a word would be a whole phrase.
_SPACED_WORD = r"\b[^\W\d_\u0e00-\U0010ffff]{4,}\b"
_MOST_WORDS = 6
# A refusal has these too.
_COMMON = """your that this with have from what will would could should there about here help please
    they them which when"""


def checks_of(trial: Trial, reply: str, asked: str, masks: Sequence[str]) -> list[Json]:
    """Holds it to the tools that it called, and to a fact that it took from what it was told."""
    calls = (call for _, each in trial.attempt.calls for call in each.tool_calls)
    checks: list[Json] = [{"tool_call": name} for name in dict.fromkeys(e.name for e in calls)]
    if fact := next(_facts(trial, reply, asked, masks), None):
        checks.append({"contains": fact})
    elif not checks and (words := _topic(trial, reply, asked)):
        checks.append({"contains_any": words})
    return checks


def _topic(trial: Trial, reply: str, asked: str) -> list[str]:
    """Picks words of which another good reply will have one, and a refusal most likely none."""
    answers = [each.text for request, each in trial.attempt.calls if request.is_step]
    said = re.findall(_SPACED_WORD, "".join(answers[-1:]))
    words = dict.fromkeys(each.lower() for each in said if each in reply)
    for each in _COMMON.split():
        words.pop(each, None)
    ranked = sorted(words, key=lambda e: (len(e) < 5 or e not in asked.lower(), -len(e)))
    return ranked[:_MOST_WORDS]


def _facts(trial: Trial, reply: str, asked: str, masks: Sequence[str]) -> Iterator[str]:
    messages = [each for request in trial.steps[-1:] for each in request.messages]
    answers = [each.text for request, each in trial.attempt.calls if request.is_step]

    def told(*roles: str) -> str:
        text = "\n".join(text_of(each) for each in messages if each["role"] in roles)
        for mask in masks:
            text = re.sub(mask, "", text)
        # What stands beside today's date may be other tomorrow.
        return re.sub(rf"(?m).{{0,30}}\b{date.today().year}\b.{{0,20}}", "", text)

    results, everything = told("tool"), told("system", "developer", "user", "tool")
    # A single word of the prompt says too little, but one of a tool's result is what it found.
    searches = [(each, everything) for each in _FACTS] + [(_WORD, results)]
    for pattern, source in searches:
        found = re.findall(pattern, "".join(answers[-1:]))
        for fact in sorted(found, key=len, reverse=True) if pattern == _WORD else found:
            is_told = re.search(rf"(?<!\w){re.escape(fact)}(?![^\Ws]|\":)", source)
            is_asked = fact.partition(" ")[0].lower() in re.findall(r"\w+", asked.lower())
            if is_told and fact in reply and not is_asked:
                yield fact

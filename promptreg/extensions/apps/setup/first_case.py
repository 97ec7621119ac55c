"""The checks of an application's first case, from what its first run did.

Each holds it to something that it took from what it was told, since another good run will have
that too. The model's own choice of words, scores and ids are left free.
"""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

from promptreg.checks import json_values
from promptreg.checks.case import texts_in
from promptreg.extensions.apps.setup.reply_path import member
from promptreg.extensions.apps.setup.trial import Trial
from promptreg.extensions.apps.varying import leaves
from promptreg.extensions.apps.warnings import tool_names
from promptreg.parsing.field_types import Json
from promptreg.replies.messages import text_of
from promptreg.wording import quote, some

_NUMBER = r"(?<![\w.,:\u2013-])\d++(?:[.,:\u2013-]\d++)*+(?![\w-])"
_UNIT = r" (?!(?:and|but|the|for|per|has|was|are|with|from|when|that)\b)[^\W\d_]{3,}\b"
_NAME = r"(?<=[a-z,] )[A-Z][^\W\d_]{2,}\b"
_WORD = r"\b[^\W\d_]{4,}\b"
# In a script that has no spaces, a word would be a whole phrase.
_SPACED_WORD = r"\b[^\W\d_\u0e00-\U0010ffff]{4,}\b"
_LABEL = r"\w[\w@./-]{0,40}(?<!\.)"
_YES_OR_NO = r"(?i)(can|may|is|are|do|does|will) (?!you\b)(?!.* or )[^.?]*\?"
_DENIAL = r"(\b(no|not|never|cannot)\b|n\Wt\b)"
# One more call of such a tool does no harm.
_READS = r"(?i)(?<![a-z])(get|list|search|find|read|look|fetch|check_|query|retriev|think|calc)"
_MOST_WORDS = 6
_MOST_NUMBERS = 3
_MOST_FIELDS = 8
# A refusal has these too.
_COMMON = """your that this with have from what will would could should there about here help please
    they them which when"""


class Held(NamedTuple):
    check: Json
    # The check in words, to follow "It checks that".
    meaning: str


def checks_of(trial: Trial, reply: str, asked: str, masks: Sequence[str]) -> list[Held]:
    run = _Run(trial, reply, asked, masks)
    calls = list(_calls(run))
    content = [*_label(run)] or [*_fields(run), *_facts(run)]
    if not (calls or content):
        content += _topic(run)
    return [*calls, *_other_tools(run), *content, *_yes_or_no(run)]


class _Run:
    """What the model was told and what it said, without the parts that vary."""

    def __init__(self, trial: Trial, reply: str, asked: str, masks: Sequence[str]) -> None:
        self.trial, self.reply, self.asked, self._masks = trial, reply, asked, masks
        self.calls = [call for _, each in trial.attempt.calls for call in each.tool_calls]
        self.said = "".join(trial.answers[-1:])
        self.results = self._of_roles("tool")
        self.told = self._of_roles("system", "developer", "user", "tool")
        self.choices = {choice for each in trial.steps for choice in _choices(each.body)}

    def _of_roles(self, *roles: str) -> str:
        messages = (each for request in self.trial.steps for each in request.messages)
        text = "\n".join(dict.fromkeys(text_of(e) for e in messages if e["role"] in roles))
        for mask in self._masks:
            text = re.sub(mask, "", text)
        # What stands beside today's date may be other tomorrow.
        return re.sub(rf"(?m).{{0,30}}\b{date.today().year}\b.{{0,20}}", "", text)

    def was_told(self, value: Any) -> bool:
        """Whether a number, an id or a label comes from a message or from a schema's choices."""
        text = f"{value:g}" if isinstance(value, float) else str(value)
        if type(value) not in (str, int, float) or not re.fullmatch(_LABEL, text):
            return False
        whole = rf"(?<!\w)(?<!\d\.){re.escape(text)}(?!\w|\.0*[1-9])"
        return text in self.choices or bool(re.search(whole, self.told))


def _choices(value: Any) -> Iterator[str]:
    return (text for path, text in leaves(value) if re.search(r"\benum\[", path))


def _object_in(text: str) -> Json:
    value = json_values.parse(text, True) if json_values.spells_json(text, True) else None
    return value if isinstance(value, dict) else {}


def _calls(run: _Run) -> Iterator[Held]:
    for name in dict.fromkeys(each.name for each in run.calls):
        given = _object_in(next(each.arguments for each in run.calls if each.name == name))
        # A plain word may be a search term, for which another would do.
        held = {
            key: value
            for key, value in given.items()
            if run.was_told(value) and (str(value) in run.choices or re.search(r"\d", str(value)))
        }
        check = {"tool_call": {"name": name, "arguments": held} if held else name}
        how = quote(held, 200) if held else "any arguments"
        rest = ", whatever its other arguments are" * (0 < len(held) < len(given))
        yield Held(check, f"the model calls {name} with {how}{rest}")


def _other_tools(run: _Run) -> Iterator[Held]:
    offered = (name for each in run.trial.steps for name in tool_names(each.body.get("tools")))
    called = {each.name for each in run.calls}
    others = [e for e in dict.fromkeys(offered) if e not in called and not re.search(_READS, e)]
    if others and not run.trial.failure:
        yield Held({"no_tool_call": others}, f"the model calls none of these: {some(others)}")


def _label(run: _Run) -> Iterator[Held]:
    if (label := run.reply.strip()) in run.said and run.was_told(label):
        yield Held({"equals": label}, f"the reply is {quote(label)}")


def _fields(run: _Run) -> Iterator[Held]:
    said = " ".join((*run.trial.answers, *(each.arguments for each in run.calls)))
    fences = {} if json_values.spells_json(run.reply) else {"fences": True}

    def visit(holder: Json, path: str) -> Iterator[Held]:
        for key, value in holder.items():
            at = member(path, key)
            if isinstance(value, dict):
                yield from visit(value, at)
            elif (
                f'"{key}"' in said
                if isinstance(value, bool)
                else run.was_told(value) and re.search(rf"\b{re.escape(str(value))}\b", said)
            ):
                yield Held({"at": at, "equals": value, **fences}, f"{at} is {json.dumps(value)}")

    return islice(visit(_object_in(run.reply), "$"), _MOST_FIELDS)


def _facts(run: _Run) -> Iterator[Held]:
    """Takes the numbers of one sentence, or else a name, or else a word that a tool found."""
    # A field's name and its number are no prose.
    prose = [e for e in texts_in(_object_in(run.said) or run.said) if " " in e or e == run.said]
    asked = re.findall(rf"{_NUMBER}|\w+", run.asked.lower())

    def found(pattern: str, text: str, source: str) -> list[str]:
        return [
            fact
            for fact in dict.fromkeys(re.findall(pattern, text))
            if re.search(rf"(?<!\w){re.escape(fact)}(?![^\Ws]|\":)", source)
            and re.search(_whole(fact), run.reply)
            and fact.partition(" ")[0].lower() not in asked
        ]

    for sentence in re.split(r"(?<=[.!?])\s+|\n", "\n".join(prose)):
        # The 1 of a numbered list is no fact.
        sentence = "" if re.fullmatch(r"\W*\d+\.", sentence) else sentence
        amounts = {e.partition(" ")[0]: e for e in found(_NUMBER + _UNIT, sentence, run.told)}
        if numbers := found(_NUMBER, sentence, run.told)[:_MOST_NUMBERS]:
            for fact in (amounts.get(each, each) for each in numbers):
                yield Held({"regex": _whole(fact)}, f"the reply has {quote(fact)}")
            return
    text = "\n".join(prose)
    # A single word of the prompt says too little, but one of a tool's result is what it found.
    words = sorted(found(_WORD, text, run.results), key=len, reverse=True)
    for fact in (*found(_NAME, text, run.told), *words)[:1]:
        yield Held({"contains": fact}, f"the reply has {quote(fact)}")


def _whole(fact: str) -> str:
    """Makes a pattern for it that no longer number matches, as 45 days would `contains: 5 days`."""
    number, _, unit = fact.partition(" ")
    digits = re.sub("[\u2013-]", "[-\u2013]", number.replace(".", r"\."))
    return rf"(?<![\d.,-]){digits}" + (rf"\W+{unit}" if unit else r"(?!,?\d|\.0*[1-9])")


def _yes_or_no(run: _Run) -> Iterator[Held]:
    """Holds the answer to an English question of yes or no, whose opposite has the same words."""
    if not (re.fullmatch(_YES_OR_NO, run.asked.strip()) and re.match(r"\**\w", run.reply)):
        return
    if re.match(rf"(?i)(?!\W*(yes|no problem))[^,.!?]*{_DENIAL}", run.reply):
        yield Held({"regex": f"(?i){_DENIAL}"}, 'the reply has a word such as "no" or "not"')
    elif not re.search(opening := f"(?i)^[^,.!?]*{_DENIAL}", run.reply):
        yield Held({"not_regex": opening}, 'its first clause has no word such as "no" or "not"')


def _topic(run: _Run) -> Iterator[Held]:
    """Picks words of which another good reply will have one, and a refusal most likely none."""
    said = re.findall(_SPACED_WORD, run.said)
    words = dict.fromkeys(each.lower() for each in said if each in run.reply)
    for each in _COMMON.split():
        words.pop(each, None)
    ranked = sorted(words, key=lambda e: (len(e) < 5 or e not in run.asked.lower(), -len(e)))
    if best := ranked[:_MOST_WORDS]:
        meaning = f"the reply keeps to the topic, by having one of: {some(best, _MOST_WORDS)}"
        yield Held({"contains_any": best}, meaning)

"""Makes a case of a draft, or drops it. Nothing of a draft is run or written before this."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from jsonschema import Draft202012Validator

from promptreg.checks.case import Case, map_texts, texts_in
from promptreg.extensions.diagnosis.suggesting.case_file import load_alone
from promptreg.extensions.diagnosis.suggesting.drafter import Drafter, Dropped
from promptreg.gate.weakening.teaching import taught
from promptreg.lint.linter import lint
from promptreg.parsing.field_types import Json
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import PromptVersion
from promptreg.replies.secrets import STAND_IN
from promptreg.suite.loading import Suite

_MOST_CHARACTERS = 8000
# Some scripts and emoji are spelt with the two joiners.
_MAY_BE_UNSEEN = "\n\t\u200c\u200d"
_UNSEEN = ("Cc", "Cf", "Cs", "Co", "Zl", "Zp")


class Vetted(NamedTuple):
    # As it will be written, and as that text loads.
    text: str
    case: Case


class Vetter(NamedTuple):
    suite: Suite
    version: PromptVersion
    drafter: Drafter
    # Where the cases will be written.
    path: str

    def vet(self, draft: Any, instruction: str, labels: Json) -> Vetted:
        """Returns the case, with the `labels` that promptreg gives it. Raises Dropped."""
        if not Draft202012Validator(self.drafter.draft_schema).is_valid(draft):
            raise Dropped("it is not an input with checks of the kinds that may be drafted")
        draft = map_texts(draft, str.strip)
        require_plain(list(texts_in(draft)))
        given = draft["input"]
        variables = (
            given if isinstance(given, dict) else dict.fromkeys(self.drafter.variables, given)
        )
        if not all(re.search(r"\w", each) for each in variables.values()):
            raise Dropped("its input says nothing")
        asked = variables if variables.keys() <= {"input"} else {"vars": variables}
        text = to_yaml([{**labels, **asked, "checks": list(map(_spelt, draft["checks"]))}])
        case = self._loaded(text)
        loaded = [*texts_in(case.vars), *texts_in([check.value for check in case.checks])]
        if sorted(loaded) != sorted(texts_in([variables, draft["checks"]])):
            raise Dropped("it would load as something else")
        if self._shape(variables) != self._shape(dict.fromkeys(variables, "text")):
            raise Dropped("its input adds a message or a file to the request")
        if copies(" ".join(variables.values()), instruction) or any(
            taught(self.version, [], [case], [])
        ):
            raise Dropped("its input copies the prompt")
        for old in self.suite.prompts[self.version.prompt].cases_of(self.version):
            if old.vars == case.vars and (old.skip or old.checks == case.checks):
                raise Dropped(f"it repeats {old.id}")
        return Vetted(text, case)

    def _loaded(self, text: str) -> Case:
        suite = load_alone(self.suite, replace(self.version, active=True), self.path, text.encode())
        cases = suite.prompts[self.version.prompt].cases
        for each in lint(suite):
            is_own = each.file == self.path and each.level == "warning"
            if is_own or (each.level == "error" and (each.cases or each.file == self.path)):
                raise Dropped(f"it does not pass lint ({each.rule})")
        if len(cases) != 1:
            raise Dropped("it does not load")
        return cases[0]

    def _shape(self, variables: Json) -> list[tuple[str, type]]:
        try:
            return [
                (each["role"], type(each["content"])) for each in self.version.render(variables)
            ]
        except TemplateError:
            raise Dropped("the template cannot be filled with its input") from None


def require_plain(texts: Sequence[str]) -> None:
    """Drops a draft unless its texts are just what a person who reads them sees."""
    whole = "\n".join(texts)
    if not all(texts) or len(whole) > _MOST_CHARACTERS:
        raise Dropped("it has an empty text, or is too long")
    if re.search(r"\{[{%]", whole) or STAND_IN.search(whole):
        raise Dropped("it has a placeholder")
    if any(unicodedata.category(each) in _UNSEEN for each in {*whole} - {*_MAY_BE_UNSEEN}):
        raise Dropped("it has a character that cannot be seen")


def copies(text: str, instruction: str) -> bool:
    """Says whether the text holds the instruction, or has no word of its own."""
    own, theirs = (re.findall(r"\w+", each.casefold()) for each in (text, instruction))
    holds = len(theirs) > 2 and f" {' '.join(theirs)} " in f" {' '.join(own)} "
    return holds or {*own} <= {*theirs}


def _spelt(check: Json) -> Json:
    """Puts a phrase with a separator in a list, since alone it would look like several."""
    ((kind, value),) = check.items()
    is_phrase = kind.endswith("contains") and isinstance(value, str) and re.search("[,;|/]", value)
    return {kind: [value]} if is_phrase else check

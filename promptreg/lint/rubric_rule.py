"""rubric-context: a rubric that speaks of material which its judge is not shown."""

import re
from collections.abc import Iterator

from promptreg.checks.case import Case, texts_in
from promptreg.checks.kinds.judged import RUBRIC
from promptreg.lint.scope import active_pairs, warning
from promptreg.parsing.findings import Fault
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import Version
from promptreg.replies.messages import text_of
from promptreg.suite.loading import Suite
from promptreg.wording import quote

_MATERIAL = (
    r"(?i)\b(?:the|provided|given|supplied|retrieved) (?:(?:provided|given|supplied|retrieved) )?"
    r"(?:context|sources?|documents?|passages?|knowledge base)\b"
    r"(?! (?:code|file|language|of|type)\b)"
)
# A user message of this length may well hold a passage, and a variable of this length be one.
_LONG_MESSAGE, _LONG_VARIABLE = 200, 20
_REMEDY = "To hold the reply to all that the model was sent, use `grounded: true`."


def rubric_context(suite: Suite) -> Iterator[Fault]:
    for version, cases in active_pairs(suite):
        for case in cases:
            for check in (each for each in case.all_checks if each.kind is RUBRIC):
                if (found := re.search(_MATERIAL, check.value)) and not _is_shown(version, case):
                    message = (
                        f"the rubric speaks of {quote(found[0])}, but its "
                        "judge does not see the system message"
                    )
                    yield warning("rubric-context", check.value_place, message, _REMEDY, case.id)


def _is_shown(version: Version, case: Case) -> bool:
    """Guesses whether the judge gets the material. Only an application's run could tell."""
    if version.runs_code:
        return any(each.kind.name == "grounded" for each in case.all_checks)
    try:
        messages = version.render(case.vars, case.history)
    except TemplateError:
        return True  # another rule reports it
    seen = "\n".join(text_of(each) for each in messages if each["role"] != "system")
    unseen = "\n".join(text_of(each) for each in messages if each["role"] == "system")
    others = {name: value for name, value in case.vars.items() if name != "input"}
    texts = [each.strip() for each in texts_in(others) if len(each) >= _LONG_VARIABLE]
    if any(each in unseen and each not in seen for each in texts):
        return False
    has_more = case.attachments or any(turn.tool_results for turn in case.turns)
    return bool(has_more or len(seen) >= _LONG_MESSAGE or any(each in seen for each in texts))

"""The request body that a version's files describe, with nothing added."""

from collections.abc import Mapping, Sequence
from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.errors import MissingVariable
from promptreg.suite.versions import Version


def messages_for(
    version: Version, variables: Mapping[str, Any], history: Sequence[Json] = ()
) -> list[Json]:
    messages = []
    if version.system:
        messages.append({"role": "system", "content": version.system.render(variables)})
    if version.user:
        question = version.user.render(variables)
    elif "input" in variables:
        question = as_text(variables["input"])
    else:
        raise MissingVariable("input")
    return [*messages, *history, {"role": "user", "content": question}]

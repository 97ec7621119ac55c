"""The parts of a template that code computes. A prompt folder has none, and never imports this."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any

from promptreg.frozen import frozen
from promptreg.identity import identified


@identified("Field", by="marker names identity")
@frozen
class TemplateField:
    """What an f-string or a template literal computes from the case's variables."""

    # It stands for the field in the template's text, and is as the source has it.
    marker: str
    names: tuple[str, ...]
    # Equal for two fields only if they print the same.
    identity: str
    # Raises TemplateError.
    render: Callable[[Mapping[str, Any]], str] = field(repr=False, compare=False)


@identified("Step", by="identity")
@frozen
class FieldStep:
    """What the code does to a text once its fields are filled, such as `dedent`."""

    identity: str
    apply: Callable[[str], str] = field(repr=False, compare=False)

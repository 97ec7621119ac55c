"""What a look at one file of code can tell, in any language."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

# The words by which an argument, a key or a class says whose message a text is.
ROLES = dict.fromkeys(
    ("system", "developer", "instructions", "system_prompt", "systemprompt", "systemmessage"),
    "system",
) | dict.fromkeys(("user", "human", "humanmessage"), "user")
ROLES |= dict.fromkeys(("system_instruction", "systeminstruction"), "system")
# Those that are taken over from the call that names the model.
SETTINGS = {
    "model": "model",
    "model_name": "model",
    "modelname": "model",
    "temperature": "temperature",
    "base_url": "base_url",
    "baseurl": "base_url",
}


class Name(NamedTuple):
    """A name in the code that stands for a setting's value."""

    identifier: str


@dataclass
class Facts:
    path: str
    # Each dotted name that may hold a prompt, with its line.
    named: dict[str, int] = field(default_factory=dict)
    # The lines of prompts that are written straight into a call, and so have no name.
    inline: list[int] = field(default_factory=list)
    # By identifier: the role that it is sent in, and the style that it is filled in.
    roles: dict[str, str] = field(default_factory=dict)
    styles: dict[str, str] = field(default_factory=dict)
    # Each is a literal or a Name.
    settings: dict[str, Any] = field(default_factory=dict)
    # The names at the top of the file that are given a literal.
    constants: dict[str, Any] = field(default_factory=dict)
    jinja: dict[str, bool] = field(default_factory=dict)
    strips_files: bool = False

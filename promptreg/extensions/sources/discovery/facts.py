"""What a look at one file of code can tell, in any language."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# The words by which an argument, a key or a class says whose message a text is.
ROLES = dict.fromkeys(
    ("system", "developer", "instructions", "system_prompt", "systemprompt", "systemmessage"),
    "system",
) | dict.fromkeys(("user", "human", "humanmessage"), "user")
ROLES |= dict.fromkeys(("system_instruction", "systeminstruction"), "system")
# The methods whose result is made from the text that they are called on.
FILLS = ("format", "render", "replace", "replaceAll", "strip", "trim")
CLIENT = re.compile(
    r"(?:Async|create)?(Azure(?:OpenAI)?|OpenAI|Anthropic\w*|Groq|Mistral|Together)"
)
# The key of the arguments that are spread into a call.
SPREAD = "**"
_TEXT_FILES = (".md", ".txt", ".tmpl", ".tpl", ".j2", ".jinja", ".jinja2", ".mustache", ".hbs")


def is_text_file(value: object) -> bool:
    return isinstance(value, str) and value.endswith(_TEXT_FILES) and "\n" not in value


def names_file(written: str, path: str) -> bool:
    """Whether a name in the code, which is relative to some folder, can mean this path."""
    return is_text_file(written) and f"/{path}".endswith(
        "/" + posixpath.normpath(written).replace("../", "").lstrip("/")
    )


class Name(NamedTuple):
    """A dotted name, as a reference into its file would spell it. Empty for a computed value."""

    identifier: str


class Turn(NamedTuple):
    """A message of a call, or with the role `messages`, a list of them."""

    # Empty if a name holds the whole message.
    role: str
    line: int
    # The names and files that its text comes through, the nearest first. None if it is inline.
    names: tuple[str, ...] = ()
    # It is handed in from outside, as a case's input is.
    is_input: bool = False
    # The messages of a list that is written out once, and only sent.
    within: tuple["Turn", ...] = ()


class Call(NamedTuple):
    """A request to a model."""

    line: int
    # Dotted, as in `client.chat.completions.create`. Empty for a body that is posted by hand.
    callee: str
    turns: tuple[Turn, ...]
    # Each other argument, by its name in model.yaml. It is a literal or a Name.
    settings: dict[str, Any]


class Client(NamedTuple):
    """A provider's client that the code makes."""

    name: str
    kind: str
    settings: dict[str, Any]


class Environment(NamedTuple):
    """A Jinja environment that the code makes."""

    name: str
    # Each is a literal, a function of the template's name, or None if it cannot be read.
    options: dict[str, Any]
    root: str | None


@dataclass
class Facts:
    path: str
    # Each dotted name that may hold a prompt, with its line.
    named: dict[str, int] = field(default_factory=dict)
    # The same for every text, however short. Such a one is a prompt if a call sends it.
    texts: dict[str, int] = field(default_factory=dict)
    # The lines of prompts that are written straight into a call, and so have no name.
    inline: list[int] = field(default_factory=list)
    # By identifier: the role that it is sent in, and the style that it is filled in.
    roles: dict[str, str] = field(default_factory=dict)
    styles: dict[str, str] = field(default_factory=dict)
    # By the name of a file, as the code writes it: its role, and whether it is sent as it is.
    file_roles: dict[str, str] = field(default_factory=dict)
    unfilled_files: dict[str, bool] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)
    clients: list[Client] = field(default_factory=list)
    # The names at the top of the file that are read from the environment, each with its default.
    defaults: dict[str, Any] = field(default_factory=dict)
    environments: list[Environment] = field(default_factory=list)
    # By a template's file name or identifier, what renders it.
    templates: dict[str, Environment | Name] = field(default_factory=dict)
    strips_files: bool = False

"""What a look at one file of code can tell, in any language."""

import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# The words by which an argument, a key or a class says whose message a text is.
ROLES = dict.fromkeys(
    ("system", "developer", "instructions", "system_prompt", "systemprompt", "systemmessage"),
    "system",
) | dict.fromkeys(("user", "human", "humanmessage"), "user")
ROLES |= dict.fromkeys(("system_instruction", "systeminstruction"), "system")
# The settings that applications know by other names than model.yaml does.
_SETTINGS = {
    "model_name": "model",
    "api_base": "base_url",
    "stop_sequences": "stop",
    "extra_body": "extra",
}
# These arguments change nothing that the model is asked.
_INCIDENTAL = re.compile(
    r"stream(_options)?|timeout|(max|num)_retries|api_key|user|metadata|abort_signal|on_\w+"
    r"|experimental_telemetry"
)
# The arguments under which some clients take their settings.
NESTED = ("config", "generation_config", "options")
# The functions that send what they are given, and nothing more. A framework's add to it.
_SENDERS = re.compile(
    r"create|parse|stream|chat|a?completion|complete|generate_content(_stream)?"
    r"|(generate|stream)_(text|object)"
)
# By argument, the role of what it holds. A list of messages has the role `messages`.
CONVERSATION = dict.fromkeys(("system", "instructions", "system_instruction"), "system") | {
    "messages": "messages",
    **dict.fromkeys(("input", "prompt", "contents"), "user"),
}
CLIENT = re.compile(
    r"(?:Async|create)?(Azure(?:OpenAI)?|OpenAI|Anthropic\w*|Groq|Mistral|Together)"
)
# The key of the arguments that are spread into a call.
SPREAD = "**"
_TEXT_FILES = (".md", ".txt", ".tmpl", ".tpl", ".j2", ".jinja", ".jinja2", ".mustache", ".hbs")


def setting_named(key: str) -> str | None:
    """Returns the key of model.yaml that an application means, or None if it is incidental."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()
    return None if _INCIDENTAL.fullmatch(name) else _SETTINGS.get(name, name)


def asks_model(callee: str, keys: Collection[str]) -> bool:
    """Whether a call of this dotted name, with these arguments, is a request to a model."""
    *receiver, method = callee.split(".")
    if not _SENDERS.fullmatch(setting_named(method) or method) or "embeddings" in receiver:
        return False
    if receiver[-1:] in (["completions"], ["responses"]):
        return True
    has_text = not CONVERSATION.keys().isdisjoint(keys)
    return "system" in keys or (has_text and ("model" in keys or "messages" in keys))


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

"""What a look at one file of code can tell, in any language."""

import posixpath
from dataclasses import dataclass, field
from typing import Any, NamedTuple

# The words by which an argument, a key or a class says whose message a text is.
ROLES = dict.fromkeys(
    ("system", "developer", "instructions", "system_prompt", "systemprompt", "systemmessage"),
    "system",
) | dict.fromkeys(("user", "human", "humanmessage"), "user")
ROLES |= dict.fromkeys(("system_instruction", "systeminstruction"), "system")
# Those that are taken over from the call that names the model.
_SETTINGS = {
    "model": "model",
    "modelname": "model",
    "baseurl": "base_url",
    "temperature": "temperature",
    "topp": "top_p",
    "maxtokens": "max_tokens",
    "maxcompletiontokens": "max_completion_tokens",
    # `init` sets up the chat API, which knows this limit by its own name.
    "maxoutputtokens": "max_completion_tokens",
}
# The arguments under which some clients take their settings.
NESTED = ("config", "generationconfig", "options", "modelsettings")
_TEXT_FILES = (".md", ".txt", ".tmpl", ".tpl", ".j2", ".jinja", ".jinja2", ".mustache", ".hbs")


def setting_named(key: str) -> str | None:
    """Returns the key of model.yaml that an application means by this one."""
    return _SETTINGS.get(key.lower().replace("_", ""))


def is_text_file(value: object) -> bool:
    return isinstance(value, str) and value.endswith(_TEXT_FILES) and "\n" not in value


def names_file(written: str, path: str) -> bool:
    """Whether a name in the code, which is relative to some folder, can mean this path."""
    return is_text_file(written) and f"/{path}".endswith(
        "/" + posixpath.normpath(written).replace("../", "").lstrip("/")
    )


class Name(NamedTuple):
    """A name in the code that stands for a setting's value."""

    identifier: str


class Setting(NamedTuple):
    value: Any
    # Where it can be read from the application, if it can.
    ref: str = ""

    def fits(self, key: str) -> bool:
        if key in ("model", "base_url"):
            return isinstance(self.value, str) and bool(self.value)
        return type(self.value) in (int, float)


class Call(NamedTuple):
    """A call that is given settings of a model."""

    # Each is a literal or a Name.
    settings: dict[str, Any]
    # The identifiers and the names of files that the call mentions, and that its function does.
    names: frozenset[str]
    around: frozenset[str]
    # The lines of that function.
    function: range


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
    # The names at the top of the file that are given a literal.
    constants: dict[str, Any] = field(default_factory=dict)
    environments: list[Environment] = field(default_factory=list)
    # By a template's file name or identifier, what renders it.
    templates: dict[str, Environment | Name] = field(default_factory=dict)
    strips_files: bool = False

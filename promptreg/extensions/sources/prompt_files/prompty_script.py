"""Splits the rendered body of a .prompty file into messages, as each version's runtime does."""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from promptreg.extensions.sources.prompt_files.conversation import (
    completed,
    line_of,
    missing,
    rendered,
)
from promptreg.identity import identified
from promptreg.prompts.templates.errors import TemplateError, line_at
from promptreg.prompts.templates.template import Template
from promptreg.replies.messages import Message, image_part, text_part

_ROLES = {1: "system|user|assistant|function", 2: "system|user|assistant|developer|tool"}
_ATTRIBUTES = r'(\[(?:\w++\s*+=\s*+(?:"[^"]*"|[^",\]]*+)\s*+,?+\s*+)+\])?'
# A role line as the body itself writes it, be that `user:` or, in a loop, `{{turn.role}}:`.
_WRITTEN = re.compile(
    r"((?:^|[%#]\}|\{\{[#^/][^{}]*\}\})[ \t]*+#?[ \t]*+)"
    r"((?:[a-z]+|\{\{\{?(?!-)[^{}\n]*role[^{}\n]*\}?\}\})(?:\[.*\])?[ \t]*:)"
    r"(?=[ \t]*(?:$|\{[%#]|\{\{[#^/!]))",
    re.IGNORECASE | re.MULTILINE,
)
_IMAGE = re.compile(r"!\[[^\]]*\]\(([^\n)]*)\)")
# No value can guess these.
_MARK, _THREAD = (f"x{secrets.token_hex(12)}" for _ in range(2))


@identified("PromptyScript", by="version required thread sends_attributes")
@dataclass(frozen=True)
class PromptyScript:
    version: int
    required: tuple[str, ...] = ()
    # The input of the kind `thread`, which stands for the case's history.
    thread: str = ""
    # Only `strict: false` lets the attributes of a role line through.
    sends_attributes: bool = False
    sampled: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def has_user(self, template: Template) -> bool:
        return any(line[2].lower().startswith("user") for line in _WRITTEN.finditer(template.text))

    def doubts(self, template: Template, variables: Mapping[str, Any]) -> Iterator[TemplateError]:
        for line in _WRITTEN.finditer(template.text) if self.version == 1 else ():
            if re.match(rf"(?i)(?:{_ROLES[1]})\[", line[2]):
                message = f"`{line[2]}` starts a message, where prompty 0.1 would send it as text"
                yield TemplateError(message, line_at(template.text, line.start(2)))
        for name in self.sampled:
            if name in template.placeholders and name not in variables:
                message = f"`{name}` is left empty, where some runtimes would take it from `sample`"
                yield TemplateError(message, line_of(name, template))

    def __call__(
        self, template: Template, variables: Mapping[str, Any], history: Sequence[Message], /
    ) -> list[Message]:
        for name in (name for name in self.required if name not in variables):
            raise missing(name, template)
        if self.thread and variables.get(self.thread):
            problem = f"`{self.thread}` is a thread, so give its messages as the case's `history`"
            raise TemplateError(problem, line_of(self.thread, template))
        values = {**variables, self.thread: _THREAD} if self.thread else variables
        text = rendered(template, values)
        self._require_own_roles(text, template, values)
        messages: list[Message] = []
        history_at = None
        for message in self._messages(text, template):
            if not self.thread or _THREAD not in message["content"]:
                messages.append(message)
                continue
            before, _, after = (each.strip() for each in message["content"].partition(_THREAD))
            if history_at is not None or _THREAD in after:
                problem = f"the thread `{self.thread}` is placed twice"
                raise TemplateError(problem, line_of(self.thread, template))
            history_at = len(messages) + bool(before)
            messages += [message | {"content": each} for each in (before, after) if each]
        return completed(messages, template, variables, history, history_at)

    def _lines(self, text: str, mark: str = "") -> Iterator[tuple[str, re.Match[str] | None]]:
        role_line = re.compile(
            rf"#?\s*{mark}({_ROLES[self.version]}){_ATTRIBUTES}\s*:{mark}", re.IGNORECASE
        )
        lines = text.split("\n") if self.version == 1 else text.splitlines()
        for number, line in enumerate(lines, 1):
            # In version 1, a role line needs its line end.
            is_unended = self.version == 1 and number == len(lines)
            yield line, None if is_unended else role_line.fullmatch(line.strip())

    def _require_own_roles(self, text: str, template: Template, values: Mapping[str, Any]) -> None:
        """Renders again with the body's own role lines marked. Any other came from a value."""

        def roles(text: str, mark: str = "") -> list[str]:
            return [role[1] for _, role in self._lines(text, mark) if role]

        marked = _WRITTEN.sub(rf"\g<1>{_MARK}\g<2>{_MARK}", template.text)
        if roles(text) == roles(rendered(replace(template, text=marked), values), _MARK):
            return
        suspect = re.compile(rf"(?i)(?:{_ROLES[self.version]})(?:\[.*\])? *:")
        names = [name for name in template.placeholders if suspect.search(str(values.get(name)))]
        subject = f"the value of `{names[0]}`" if names else "a value"
        problem = f"{subject} makes a line such as `user:`, which would start a message"
        raise TemplateError(problem, line_of([*names, *template.placeholders, ""][0], template))

    def _messages(self, text: str, template: Template) -> Iterator[Message]:
        parts: list[tuple[Message, list[str]]] = [({"role": "system"}, [])]
        for line, role in self._lines(text):
            if not role:
                parts[-1][1].append(line)
                continue
            written = (role[2] or "") if self.sends_attributes else ""
            attributes = re.findall(r'(\w+)\s*=\s*"?([^",\]]*)', written)
            head = {key: value.strip() for key, value in attributes} | {"role": role[1].lower()}
            parts.append((head, []))
        for number, (head, lines) in enumerate(parts):
            content = "\n".join(lines)
            if self.version == 2:
                yield from [head | {"content": content.strip("\n")}] if lines else []
            elif content.strip():
                yield head | {"content": _with_images(content.strip(), template)}
            elif 0 < number < len(parts) - 1:
                own = re.search(rf"(?im)^[ \t#]*{head['role']}\b", template.text)
                problem = f"a {head['role']} message is empty, which Prompty 1 cannot read"
                raise TemplateError(problem, line_at(template.text, own.start() if own else 0))


def _with_images(content: str, template: Template) -> str | list[dict[str, Any]]:
    pieces, parts = _IMAGE.split(content), []
    for number, piece in enumerate(pieces):
        if number % 2 and not piece.startswith(("http", "data")):
            problem = f"the image {piece} is a file; give it as an https or data URL"
            raise TemplateError(problem, line_at(template.text, template.text.find("![")))
        if number % 2:
            parts.append(image_part(piece.split(" ")[0]))
        elif piece.strip():
            parts.append(text_part(piece.strip()))
    return parts if len(pieces) > 1 else content

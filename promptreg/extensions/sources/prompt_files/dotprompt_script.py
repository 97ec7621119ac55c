"""Splits the rendered body of a .prompt file into messages."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from promptreg.extensions.sources.prompt_files.conversation import completed, line_of, rendered
from promptreg.extensions.sources.prompt_files.dotprompt_helpers import MARK
from promptreg.extensions.sources.styles.handlebars_syntax import offset_of
from promptreg.identity import identified
from promptreg.prompts.templates.errors import TemplateError, line_at
from promptreg.prompts.templates.template import Template
from promptreg.replies.messages import Message, image_part, text_part

_ROLES = {"system": "system", "user": "user", "model": "assistant"}
# The runtime splits at these, wherever they come from.
_RUNTIMES_MARKER = re.compile(r"<<<dotprompt:(?:role:|history|media:|section)")
_OPENS_WITH_ROLE = re.compile(r"(?:\s|\{\{!.*?\}\})*+\{\{~?\s*role\b", re.DOTALL)
_USER_ROLE = re.compile(r"""\{\{~?\s*role\s+["']user""")


@identified("DotpromptScript", by="")
@dataclass(frozen=True)
class DotpromptScript:
    def has_user(self, template: Template) -> bool:
        texts = (each.text for each in (template, *template.includes.values()))
        return not _OPENS_WITH_ROLE.match(template.text) or any(map(_USER_ROLE.search, texts))

    def doubts(self, template: Template, variables: Mapping[str, Any]) -> Iterable[TemplateError]:
        return ()

    def __call__(
        self, template: Template, variables: Mapping[str, Any], history: Sequence[Message], /
    ) -> list[Message]:
        text = rendered(template, variables)
        _require_no_marker(text, template, variables)
        turns: list[tuple[str, list[Any]]] = [("user", [])]
        history_at = None
        for number, piece in enumerate(text.split(MARK)):
            kind, *words = json.loads(piece) if number % 2 else ("text", piece)
            if kind == "text" and piece.strip():
                turns[-1][1].append(text_part(piece))
            elif kind == "media":
                turns[-1][1].append(_media(template, *words))
            elif kind == "role":
                if words[0] not in _ROLES:
                    problem = f"`{words[0]}` is not a role; use system, user or model"
                    at = re.search(rf"role\s+.{re.escape(words[0])}", template.text)
                    raise TemplateError(problem, line_at(template.text, at.start() if at else 0))
                turns.append((_ROLES[words[0]], []))
            elif kind == "history":
                if history_at is not None:
                    raise _error("the history is placed twice", "history", template)
                history_at = sum(bool(parts) for _, parts in turns)
                turns.append(("assistant", []))
        messages = [{"role": role, "content": _content(parts)} for role, parts in turns if parts]
        return completed(messages, template, variables, history, history_at)


def _error(problem: str, helper: str, template: Template) -> TemplateError:
    return TemplateError(problem, line_at(template.text, offset_of(helper, template.text)))


def _require_no_marker(text: str, template: Template, variables: Mapping[str, Any]) -> None:
    if marker := _RUNTIMES_MARKER.search(text):
        names = [name for name in template.placeholders if marker[0] in str(variables.get(name))]
        subject = f"the value of `{names[0]}`" if names else "the text"
        own_line = line_at(template.text, template.text.find(marker[0]))
        line = line_of(names[0], template) if names else own_line
        raise TemplateError(f"{subject} holds `{marker[0]}`, which would start a message", line)


def _media(template: Template, url: Any, content_type: Any) -> dict[str, Any]:
    if not isinstance(url, str) or not url.startswith(("http://", "https://", "data:")):
        raise _error("`media` needs a `url` that is an https or data URL", "media", template)
    kind = content_type or (url[5:] if url.startswith("data:") else "image/")
    if not str(kind).startswith("image/"):
        raise _error("`media` is supported for images only", "media", template)
    return image_part(url)


def _content(parts: list[Any]) -> Any:
    is_text = all(part["type"] == "text" for part in parts)
    return "".join(part["text"] for part in parts) if is_text else parts

"""promptfoo's prompts as message templates."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from promptreg.extensions.importers.promptfoo.sources import NoEqual, Sources, is_file, listed
from promptreg.extensions.importers.promptfoo.variables import is_simple
from promptreg.parsing.findings import Source
from promptreg.parsing.reader import extension
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.template import Template

_BARE_PATH = re.compile(r"[^\s{}]+\.(txt|md|j2|json|jsonl|ya?ml|py|[cm]?[jt]s)(:\w+)?")
_ROLES = ("system", "developer", "user", "assistant")


class ImportedPrompt(NamedTuple):
    # Each has a `role` and a `content`.
    messages: list[dict[str, str]]
    style: str
    placeholders: set[str]


def read_prompts(written: Any, sources: Sources) -> Iterator[ImportedPrompt]:
    for item in list(written) if isinstance(written, dict) else listed(written):
        try:
            if isinstance(item, dict):
                if item.get("config"):
                    sources.leave_out("prompts", "a prompt's own `config`")
                item = item.get("raw") or item.get("id")
            if not isinstance(item, str):
                raise NoEqual("a prompt that is neither text nor a file")
            for content in _contents(item, sources):
                yield _prompt(content)
        except NoEqual as what:
            sources.leave_out("prompts", what)


def _contents(item: str, sources: Sources) -> Iterator[Any]:
    if not (is_file(item) or _BARE_PATH.fullmatch(item) or re.match(r"\w+://\S+$", item)):
        yield item
        return
    for path in sources.paths(item):
        kind = extension(path)
        if kind in (".yaml", ".yml", ".json"):
            yield sources.data(path)
        elif kind == ".jsonl":
            yield from sources.data(path)
        elif kind == ".txt":
            parts = re.split(r"(?m)^[ \t]*---[ \t]*$", sources.text(path))
            yield from filter(None, map(str.strip, parts))
        elif kind in (".md", ".j2"):
            yield sources.text(path)
        else:
            raise NoEqual(f"prompts from {path}")


def _prompt(content: Any) -> ImportedPrompt:
    if isinstance(content, str) and re.match(r"\s*\[\s*\{", content):
        try:
            content = json.loads(content)
        except (ValueError, RecursionError):
            raise NoEqual("a chat prompt that is JSON only after rendering") from None
    messages = (
        [{"role": "user", "content": content}] if isinstance(content, str) else listed(content)
    )
    if not (messages and all(map(_is_text_message, messages))):
        raise NoEqual("a chat prompt with a message that is more than a role and a text")
    if messages[-1]["role"] != "user":
        raise NoEqual("a chat prompt that does not end with a user message")
    texts = [each["content"] for each in messages]
    style = "double" if all(map(is_simple, texts)) else "jinja"
    try:
        names = {name for text in texts for name in Template(text, style, Source("")).placeholders}
    except TemplateError as error:
        raise NoEqual(f"a prompt that is {error}") from None
    return ImportedPrompt(messages, style, names)


def _is_text_message(message: Any) -> bool:
    return (
        isinstance(message, dict)
        and message.keys() == {"role", "content"}
        and message["role"] in _ROLES
        and isinstance(message["content"], str)
    )

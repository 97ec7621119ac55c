"""Mustache, by pystache: bounded, and with names looked up in plain data only."""

import html
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from pystache import parser
from pystache.context import ContextStack
from pystache.renderengine import RenderEngine

from promptreg.extensions.sources.styles.includes import Include, Includes
from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.allowance import Allowance, size_of
from promptreg.prompts.templates.errors import MissingVariable, TemplateError, TooMuch, line_at
from promptreg.prompts.templates.template import Style, Template

# The option for a template that chevron renders, as in Prompty. It differs in small ways.
CHEVRON = ("library", "chevron")
_ABSENT = object()
_MOST_SPACES = 10_000


class _WorkCounter(NamedTuple):
    """A node at the head of each section, which counts the work of one pass through it."""

    nodes: tuple[Any, ...]

    def render(self, engine: "_Engine", _context: Any) -> str:
        engine.allowance.spend(len(self.nodes) + 1)
        for node in self.nodes:
            if isinstance(node, str):
                engine.allowance.spend(characters=len(node))
            elif indent := getattr(node, "indent", ""):
                lines = engine.resolve_partial(node.key).count("\n") + 1
                engine.allowance.spend(characters=len(indent) * lines)
        return ""


def _sections(parsed: Any) -> Iterator[list[Any]]:
    yield parsed._parse_tree
    for node in parsed._parse_tree:
        if inner := getattr(node, "parsed", None) or getattr(node, "parsed_section", None):
            yield from _sections(inner)


@lru_cache(maxsize=256)
def _parse(text: str) -> Any:
    # pystache goes over a run of spaces again from each of them, and indenting a partial adds runs.
    if sum(len(run) ** 2 for run in re.findall(r"[ \t]{64,}", text)) > _MOST_SPACES**2:
        raise TooMuch("the template is indented too far")
    try:
        parsed = parser.parse(text, raise_on_mismatch=True)
        sections = list(_sections(parsed))
    except parser.ParsingError as error:
        problem = re.sub(r" at position [0-9]+|\. Its section starts.*", "", str(error))
        line = line_at(text, error.info.position - 1)
        raise TemplateError(f"not valid Mustache: {problem}", line) from None
    except IndexError:
        line = line_at(text, text.find("{{="))
        raise TemplateError("not valid Mustache: two delimiters are needed", line) from None
    except RecursionError:
        raise TemplateError("the template is too complex to compile") from None
    for nodes in sections:
        nodes.insert(0, _WorkCounter(tuple(nodes)))
    return parsed


def _tags(text: str) -> Iterator[tuple[Any, int]]:
    """Yields each node that names something, with its offset, which pystache does not keep."""
    for node in (node for nodes in _sections(_parse(text)) for node in nodes):
        if hasattr(node, "key"):
            key = re.escape(node.key)
            tag = re.search(r"\{\{[\s{#^&>]*" + key + r"\s*\}", text) or re.search(key, text)
            yield node, tag.start() if tag else 0


def _placeholders(text: str, template: Template) -> dict[str, int]:
    """Finds the names used. One within a section counts, as it is sought in the variables last."""
    names: dict[str, int] = {}
    for each in (text, *(included.text for included in template.includes.values())):
        for node, offset in sorted(_tags(each), key=lambda tag: tag[1]):
            if re.search(r"\s|^[$<]", node.key) and each is text:
                message = f"not valid Mustache: `{node.key[:40]}` is not a name"
                raise TemplateError(message, line_at(text, offset))
            if not isinstance(node, parser._PartialNode) and node.key != ".":
                names.setdefault(node.key.partition(".")[0], offset if each is text else 0)
    return names


def _includes(text: str, _: Template) -> Iterator[Include]:
    for node, offset in _tags(text):
        if isinstance(node, parser._PartialNode):
            files = (f"{node.key}.mustache", f"partials/{node.key}.mustache", node.key)
            yield Include(node.key, line_at(text, offset), files)


class _Engine(RenderEngine):  # type: ignore[misc]
    def __init__(self, template: Template) -> None:
        super().__init__(str, self._escape, self._value, lambda name: template.includes[name].text)
        self.allowance = Allowance()
        self._habits = template.habits
        self._as_chevron = CHEVRON in template.habits.options

    def _escape(self, text: str) -> str:
        escaped = html.escape(text)
        escaped = escaped.replace("&#x27;", "'") if self._as_chevron else escaped
        self.allowance.spend(characters=len(escaped) - len(text))
        return escaped

    def _value(self, context: Any, name: str, default: Any = None) -> Any:
        if name == ".":
            return context.top()
        first, *keys = name.split(".")
        scopes = (each for each in reversed(context._stack) if isinstance(each, dict))
        value = next((scope[first] for scope in scopes if first in scope), _ABSENT)
        if value is _ABSENT:
            return default
        for key in keys:
            if self._as_chevron and isinstance(value, list):
                value = {str(number): item for number, item in enumerate(value)}
            value = value.get(key, "") if isinstance(value, dict) else ""
        return value

    def fetch_string(self, context: Any, name: str) -> str:
        value = self._value(context, name, "" if self._habits.lenient else _ABSENT)
        if value is _ABSENT:
            raise MissingVariable(name.partition(".")[0])
        if self._as_chevron and value in (None, [], {}):
            value = ""
        size_of(value)
        text = str(value) if self._habits.native else as_text(value)
        self.allowance.spend(characters=len(text))
        return text

    def render(self, template: str, context_stack: Any) -> str:
        return str(_parse(template).render(self, context_stack))


def _render(text: str, template: Template, variables: Mapping[str, Any]) -> str:
    try:
        return _Engine(template).render(text, ContextStack(dict(variables)))
    except RecursionError:
        raise TemplateError("the partials pull each other in without end") from None
    except KeyError as error:  # only a field's value can name a partial that was not loaded
        raise TemplateError(f"there is no template {error}") from None


STYLE = Style(_placeholders, _render, r"(?s:\{\{\{.*?\}\}\}|\{\{.*?\}\})", Includes(_includes))

"""Texts that are handed to the template and message classes of well-known libraries."""

from dataclasses import replace

from promptreg.extensions.sources.python.fields import as_text
from promptreg.extensions.sources.python.values import Wrapped, known, plain
from promptreg.extensions.sources.text import LANGCHAIN_ROLES, SourceText, Value, dynamic, literal
from promptreg.parsing.findings import Place

# `string.Template` has no style of its own, so its placeholders become fields.
DOLLAR = "dollar"
_STYLES = {
    ("string", "Template"): DOLLAR,
    ("jinja2", "Template"): "jinja",
    ("llama_index", "PromptTemplate"): "single",
    ("llama_index", "Prompt"): "single",
    ("llama_index", "RichPromptTemplate"): "jinja",
    ("haystack", "PromptBuilder"): "jinja",
}
_FORMATS = {"f-string": "format", "jinja2": "jinja", "mustache": "mustache"}
_TEXT_KEYS = ("template", "template_str", "source", "content", "messages")
# Options that have no bearing on the text.
_IGNORED = {
    *("input_variables", "input_types", "validate_template", "metadata", "tags"),
    *("prompt_type", "required_variables"),
}
_HISTORY = object()


def construct(name: str, listed: list[Value], named: dict[str, Value], place: Place) -> Value:
    """Returns what a library's template or message class makes, or None for any other `name`."""
    *path, last = name.split(".")
    library = path[0] if path else ""
    maker = last if last in ("from_template", "from_messages") else ""
    kind = path[-1] if maker and library else last
    is_langchain = library.startswith("langchain")
    if is_langchain and kind == "MessagesPlaceholder":
        return _placeholder(plain([*listed, named.get("variable_name")][0], place), place)
    role = LANGCHAIN_ROLES.get(kind.removesuffix("PromptTemplate").removesuffix("Message"))
    if is_langchain and (role or kind in ("PromptTemplate", "ChatPromptTemplate")):
        chosen = plain(named.get("template_format", literal("f-string", place)), place)
        style = "none" if kind.endswith("Message") else _FORMATS.get(str(chosen))
    else:
        style = _STYLES.get((library, kind))
    given = [*listed, *(named[key] for key in _TEXT_KEYS if key in named)]
    if style is None or len(given) != 1:
        return None
    if others := sorted(named.keys() - {*_IGNORED, *_TEXT_KEYS, "template_format"}):
        raise dynamic(place, f"`{others[0]}` may change what the template gives")
    if kind == "ChatPromptTemplate" and maker != "from_template":
        return _messages(known(given[0]), style, place)
    return Wrapped(_styled(given[0], style, place), "user" if kind[:4] == "Chat" else role)


def _styled(value: Value, style: str, place: Place) -> SourceText:
    if style != "none" and not isinstance(value, SourceText):
        plain(value, place)
    return replace(as_text(value, place), style=style)


def _placeholder(name: object, place: Place) -> object:
    if "history" not in str(name):
        raise dynamic(place, f"the messages of `{name}` are put in here")
    return _HISTORY


def _messages(items: Value, style: str, place: Place) -> list[Value]:
    if not isinstance(items, list | tuple):
        plain(items, place)
        raise dynamic(place, "these messages are not written as a list")
    messages = [_message(known(each), style, place) for each in items]
    # A case's `history` goes just before the last user message.
    last = messages[-1] if messages else None
    ends_with_user = isinstance(last, dict) and last["role"].constant in ("user", "human")
    if ends_with_user and messages[-2:-1] == [_HISTORY]:
        del messages[-2]
    if _HISTORY in messages:
        raise dynamic(place, "the history is put in elsewhere than before the last user message")
    return messages


def _message(item: Value, style: str, place: Place) -> Value:
    match item:
        case Wrapped(text, str(role)):
            return {"role": literal(role, text.place), "content": text}
        case SourceText():
            return {"role": literal("user", item.place), "content": _styled(item, style, place)}
        case [SourceText(constant="placeholder"), name]:
            return _placeholder(plain(name, place), place)
        case [SourceText() as role, content] | {"role": SourceText() as role, "content": content}:
            return {"role": role, "content": _styled(content, style, place)}
    if item is not _HISTORY:
        raise dynamic(place, "one of these messages is not a role and a text")
    return item

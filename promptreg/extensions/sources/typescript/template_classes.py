"""Texts that are handed to a library's template class, which shows their style."""

from dataclasses import dataclass, replace

from promptreg.extensions.sources.javascript import Node
from promptreg.extensions.sources.text import LANGCHAIN_ROLES, SourceText, Value, literal
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.values import Entries, TsExternal, constant_text

_TEMPLATES = {f"{name}MessagePromptTemplate": role for name, role in LANGCHAIN_ROLES.items()}
_MESSAGES = {f"{name}Message": role for name, role in LANGCHAIN_ROLES.items()}
_HARMLESS = {"template", "inputVariables", "validateTemplate", "outputParser", "templateFormat"}


@dataclass(frozen=True)
class _Turn(SourceText):
    """A text whose class gives it a role."""

    role: str = ""


def handed_to_class(code: TsCode, node: Node, callee: TsExternal, arguments: list[Node]) -> Value:
    """Returns what a library's template class makes, or None if the callee is no such class."""
    path = tuple(each for each in callee.path if each != "default")
    package = callee.package.partition("/")[0]
    if (package, path) in (("handlebars", ("compile",)), ("", ("Handlebars", "compile"))):
        # Options such as `noEscape` change what it prints.
        if len(arguments) > 1:
            raise code.unsure(arguments[1], "changes how the template is filled")
        return _styled(code, arguments[0], code.value(arguments[0]), "handlebars")
    if package not in ("@langchain", "langchain", "") or not path:
        return None
    is_template = path[0] in (*_TEMPLATES, "PromptTemplate", "ChatPromptTemplate")
    if path[0] in _MESSAGES and len(path) == 1:
        return _styled(code, arguments[0], code.value(arguments[0]), "none", _MESSAGES[path[0]])
    if path == ("PromptTemplate",):
        text = _options(code, arguments[0]).get("template")
        return _styled(code, arguments[0], text, "format")
    if not is_template or path[1:] not in (("fromTemplate",), ("fromMessages",)):
        return None
    for each in arguments[1:]:
        _options(code, each)
    given = code.value(arguments[0])
    if path[1] == "fromTemplate":
        return _styled(code, arguments[0], given, "format", _TEMPLATES.get(path[0]))
    if not isinstance(given, list):
        raise code.unsure(arguments[0])
    return [_message(code, node, each) for each in given]


def _options(code: TsCode, node: Node) -> dict[str, Value]:
    given = code.value(node)
    if not isinstance(given, Entries) or (items := given.complete()).keys() - _HARMLESS:
        raise code.unsure(node, "changes how the template is filled")
    if (
        "templateFormat" in items
        and constant_text(code, node, items["templateFormat"]()) != "f-string"
    ):
        raise code.unsure(node, "changes how the template is filled")
    return {key: item() for key, item in items.items() if key == "template"}


def _message(code: TsCode, node: Node, item: Value) -> list[Value]:
    if isinstance(item, _Turn):
        return [literal(item.role, item.place), item]
    if isinstance(item, Entries) and item.complete().keys() == {"role", "content"}:
        item = [item.items["role"](), item.items["content"]()]
    if not isinstance(item, list) or len(item) != 2:
        raise code.unsure(node, "holds something other than a role and a text")
    return [item[0], _styled(code, node, item[1], "format")]


def _styled(
    code: TsCode, node: Node, text: Value, style: str, role: str | None = None
) -> SourceText:
    if not isinstance(text, SourceText) or text.style:
        raise code.unsure(node, "is not a text")
    return (
        _Turn(text.pieces, text.place, text.steps, style, role)
        if role
        else replace(text, style=style)
    )

"""Where a file of code keeps texts, and the roles and styles in which it uses them."""

from collections.abc import Iterator

from promptreg.extensions.sources.discovery.facts import FILLS, ROLES, Facts
from promptreg.extensions.sources.discovery.likelihood import has_hint, is_prose
from promptreg.extensions.sources.discovery.nodes import (
    called,
    entries,
    file_behind,
    last_name,
    literal,
    positional,
    receiver,
)
from promptreg.extensions.sources.guarding.module import Module
from promptreg.extensions.sources.guarding.tree import Binding, Kind, Node

_BUILDS_TEXT = (
    *("dedent", "cleandoc", "strip", "lstrip", "rstrip", "join", "format", "replace"),
    *("trim", "trimStart", "trimEnd", "raw"),
)
_STYLES = {"from_template": "format", "from_string": "jinja", "fromTemplate": "format"}
# In Python, `re.compile` and a view's `render` have these names.
_SCRIPT_STYLES = {"compile": "handlebars", "render": "mustache"}
_Names = tuple[str, ...]


def note_texts(facts: Facts, module: Module) -> None:
    """Notes each text that has a name, and each use that tells a text's role or style."""
    styles = _STYLES | ({} if facts.path.endswith(".py") else _SCRIPT_STYLES)
    for names, value in _definitions(module.tree, ()):
        if (is_likely := _may_be_prompt(names[-1], value, styles)) is not None:
            facts.texts.setdefault(".".join(names), value.lines[0])
            if is_likely:
                facts.named.setdefault(".".join(names), value.lines[0])
    styles |= {"Template": "jinja"} if module.imports_from("jinja2") else {}
    for node in module.builders:
        for role, content in _messages(node):
            _note_role(facts, content, role, module)
        if node.kind is Kind.CALL:
            _note_style(facts, node, styles, module)


def _definitions(node: Node, scope: _Names) -> Iterator[tuple[_Names, Node]]:
    """Yields each value that a reference could name, with the names in that reference."""
    for each in node.parts:
        if each.kind in (Kind.FUNCTION, Kind.CLASS) and each.value:
            yield from _definitions(each, (*scope, each.value))
        elif each.value is Binding.DECLARES and each.parts[0].kind is Kind.NAME:
            yield from _within(each.parts[1], (*scope, each.parts[0].value))
        elif each.kind is Kind.RETURN and scope:
            yield from _within(each.parts[0], scope)
        elif each.kind in (Kind.OTHER, Kind.BRANCH, Kind.LOOP):
            yield from _definitions(each, scope)


def _within(value: Node, names: _Names) -> Iterator[tuple[_Names, Node]]:
    if value.kind is Kind.FUNCTION:
        yield from _definitions(value, names)
    elif value.kind is Kind.MAPPING:
        for key, item in entries(value).items():
            yield from _within(item, (*names, key))
    else:
        yield names, value


def _may_be_prompt(name: str, value: Node, styles: dict[str, str]) -> bool | None:
    """Whether a text looks like a prompt. It is None for what is no text."""
    if (callee := called(value)) == "read_text":
        return has_hint(name) or None
    is_wrapped = callee in styles or callee.startswith("from_") or callee.endswith("Template")
    if value.kind is Kind.CALL and not (is_wrapped or callee in _BUILDS_TEXT):
        return None
    if value.kind is Kind.CLASS or (value.kind is Kind.OTHER and value.value.startswith("jsx")):
        return None
    if not (texts := [each.value for each in (value, *value.below()) if each.kind is Kind.TEXT]):
        return None
    text = " ".join(texts)
    is_worded = "{" in text or ("." in text and " " in text) or value.kind is not Kind.TEXT
    is_worded = is_worded if value.file.endswith(".py") else " " in text
    return is_prose(text) or (has_hint(name) and is_worded)


def _messages(node: Node) -> Iterator[tuple[str, Node]]:
    """Yields the content to which a mapping, a pair or a call gives a role, with that role."""
    if node.kind is Kind.CALL:
        given = {key: each for key, each in entries(node).items() if key != "user"}
        if called(node).endswith("Message") and (first := _first(node)):
            given[called(node).lower()] = first
    elif node.kind is Kind.MAPPING:
        own = entries(node)
        given = {key.lower(): each for key, each in own.items() if key != "user" and "model" in own}
        given |= {"user": given["prompt"]} if "prompt" in given else {}
        if own.keys() >= {"role", "content"}:
            given[str(literal(own["role"]))] = own["content"]
    else:
        given = {str(literal(node.parts[0])): node.parts[1]}
    yield from ((ROLES[key], each) for key, each in given.items() if key in ROLES)


def _first(call: Node) -> Node | None:
    given = entries(call)
    return next(iter(positional(call)), given.get("content") or given.get("template"))


def _note_role(facts: Facts, content: Node, role: str, module: Module) -> None:
    if content.kind is Kind.TEXT or content.is_template:
        if any(e.kind is Kind.TEXT and e.value.strip() for e in (content, *content.parts)):
            facts.inline.append(content.lines[0])
        return
    if file := file_behind(content, module):
        facts.file_roles.setdefault(file, role)
        is_unfilled = file_behind(content, module, unfilled=True) is not None
        facts.unfilled_files[file] = is_unfilled and facts.unfilled_files.get(file, True)
    # It may be filled on its way, or a function may build it.
    filled = receiver(content) if called(content) in FILLS else None
    if name := last_name(filled) if filled else last_name(content) or called(content):
        facts.roles.setdefault(name, role)
        if not filled or called(content) in ("strip", "trim"):
            facts.styles.setdefault(name, "none")


def _note_style(facts: Facts, call: Node, styles: dict[str, str], module: Module) -> None:
    method, first, text = called(call), _first(call), receiver(call)
    style = "format" if method.endswith("PromptTemplate") else styles.get(method)
    if style and first and last_name(first):
        facts.styles[last_name(first)] = style
    if text and method in ("strip", "trim"):
        facts.strips_files |= called(text) in ("read", "read_text", "readFileSync")
    elif text and method in ("format", "format_map", "replace", "replaceAll"):
        name, old = last_name(text) or called(text), str(first and literal(first))
        if name and method.startswith("format"):
            facts.styles[name] = "format"
        elif name and first and first.kind is Kind.TEXT and old.startswith("{"):
            facts.styles[name] = "double" if old.startswith("{{") else "single"
        if file := file_behind(text, module):
            facts.unfilled_files[file] = False

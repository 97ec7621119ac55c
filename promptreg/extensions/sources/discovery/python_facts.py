"""Where a Python file keeps texts, and what it does with them."""

import ast
import warnings
from collections.abc import Iterator

from promptreg.extensions.sources.discovery.facts import FILLS, ROLES, Facts
from promptreg.extensions.sources.discovery.likelihood import has_hint, is_prose
from promptreg.extensions.sources.discovery.python_nodes import (
    ASSIGNMENTS,
    Assigned,
    Function,
    entries,
    file_behind,
    identifier,
    literal,
    scopes,
)
from promptreg.extensions.sources.discovery.python_setup import note_jinja
from promptreg.extensions.sources.python.scopes import children

_BUILDS_TEXT = ("dedent", "cleandoc", "strip", "lstrip", "rstrip", "join", "format", "replace")
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_HOLDS_NO_STATEMENT = (ast.expr, ast.arguments)
_STYLES_BY_CALL = {"from_template": "format", "from_string": "jinja"}


def facts_of(path: str, code: str) -> Facts:
    facts = Facts(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(code)
        for names, value in _definitions(tree, ()):
            _note_definition(facts, names, value)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return facts
    for nodes, assigned in scopes(tree):
        if {ast.Call, ast.Dict, ast.Tuple}.isdisjoint(map(type, nodes)):
            continue
        for node in nodes:
            if isinstance(node, ast.Call):
                _note_call(facts, node, assigned, uses_jinja="jinja2" in code)
                note_jinja(facts, node, assigned, uses_jinja="jinja2" in code)
            elif isinstance(node, ast.Dict):
                _note_message(facts, entries(node), assigned)
            elif isinstance(node, ast.Tuple) and len(node.elts) == 2:
                message = dict(zip(("role", "content"), node.elts, strict=True))
                _note_message(facts, message, assigned)
    return facts


def _definitions(
    node: ast.AST, scope: tuple[str, ...], returns: bool = False
) -> Iterator[tuple[tuple[str, ...], ast.expr]]:
    for child in children(node):
        if isinstance(child, _DEFINITIONS):
            yield from _definitions(child, (*scope, child.name), isinstance(child, Function))
        elif isinstance(child, ASSIGNMENTS) and child.value:
            target = child.targets[0] if isinstance(child, ast.Assign) else child.target
            if isinstance(target, ast.Name):
                yield (*scope, target.id), child.value
        elif isinstance(child, ast.Return) and child.value and returns:
            yield scope, child.value
        elif not isinstance(child, _HOLDS_NO_STATEMENT):
            yield from _definitions(child, scope, returns)


def _note_definition(facts: Facts, names: tuple[str, ...], value: ast.expr) -> None:
    if isinstance(value, ast.Dict):
        for key, item in entries(value).items():
            _note_definition(facts, (*names, key), item)
    elif (is_likely := _may_be_prompt(names[-1], value)) is not None:
        facts.texts.setdefault(".".join(names), value.lineno)
        if is_likely:
            facts.named.setdefault(".".join(names), value.lineno)


def _may_be_prompt(name: str, value: ast.expr) -> bool | None:
    """Whether a text looks like a prompt. It is None for what is no text."""
    if isinstance(value, ast.Await):
        return None
    if isinstance(value, ast.Call):
        callee = identifier(value.func) or ""
        if callee == "read_text":
            return has_hint(name) or None
        if not (
            callee in _BUILDS_TEXT or callee.startswith("from_") or callee.endswith("Template")
        ):
            return None
    nodes: list[ast.AST] = [value]
    for node in nodes:
        nodes += children(node)
    texts = [each.value for each in nodes if isinstance(each, ast.Constant)]
    if not (text := " ".join(each for each in texts if isinstance(each, str))):
        return None
    return is_prose(text) or (
        has_hint(name)
        and ("{" in text or ("." in text and " " in text) or not isinstance(value, ast.Constant))
    )


def _note_message(facts: Facts, message: dict[str, ast.expr], assigned: Assigned) -> None:
    role = literal(message["role"]) if message.keys() >= {"role", "content"} else None
    if isinstance(role, str) and role in ROLES:
        _note_role(facts, message["content"], ROLES[role], assigned)


def _note_role(facts: Facts, content: ast.expr, role: str, assigned: Assigned) -> None:
    if isinstance(content, ast.Constant | ast.JoinedStr):
        parts = content.values if isinstance(content, ast.JoinedStr) else [content]
        texts = (each.value for each in parts if isinstance(each, ast.Constant))
        if any(isinstance(each, str) and each.strip() for each in texts):
            facts.inline.append(content.lineno)
        return
    if file := file_behind(content, assigned):
        facts.file_roles.setdefault(file, role)
        is_unfilled = file_behind(content, assigned, unfilled=True) is not None
        facts.unfilled_files[file] = is_unfilled and facts.unfilled_files.get(file, True)
    if isinstance(content, ast.Call):
        # It is filled on its way, or a function builds it.
        method = content.func
        if isinstance(method, ast.Attribute) and method.attr in FILLS:
            name, is_filled = identifier(method.value), method.attr != "strip"
        else:
            name, is_filled = identifier(method), False
        if name and not is_filled:
            facts.styles.setdefault(name, "none")
    elif name := identifier(content):
        facts.styles.setdefault(name, "none")
    if name:
        facts.roles.setdefault(name, role)


def _note_call(facts: Facts, call: ast.Call, assigned: Assigned, *, uses_jinja: bool) -> None:
    callee = identifier(call.func) or ""
    keywords = entries(call)
    first = call.args[0] if call.args else keywords.get("content") or keywords.get("template")
    for keyword in keywords.keys() & ROLES.keys() - {"user"}:
        _note_role(facts, keywords[keyword], ROLES[keyword], assigned)
    if first and callee.endswith("Message") and callee.lower() in ROLES:
        _note_role(facts, first, ROLES[callee.lower()], assigned)

    style = _STYLES_BY_CALL.get(callee) or ("format" if callee.endswith("PromptTemplate") else None)
    style = "jinja" if callee == "Template" and uses_jinja else style
    if style and first and (name := identifier(first)):
        facts.styles[name] = style
    if isinstance(call.func, ast.Attribute):
        _note_method(facts, callee, call.func.value, first)
        if callee in ("format", "format_map", "replace") and (
            file := file_behind(call.func.value, assigned)
        ):
            facts.unfilled_files[file] = False


def _note_method(facts: Facts, method: str, receiver: ast.expr, first: ast.expr | None) -> None:
    name = identifier(receiver.func if isinstance(receiver, ast.Call) else receiver)
    if name and method in ("format", "format_map"):
        facts.styles[name] = "format"
    elif (
        name
        and method == "replace"
        and first
        and isinstance(old := literal(first), str)
        and old.startswith("{")
    ):
        facts.styles[name] = "double" if old.startswith("{{") else "single"
    elif method == "strip" and isinstance(receiver, ast.Call):
        facts.strips_files |= identifier(receiver.func) in ("read", "read_text")

"""Where a Python file keeps texts, and what it does with them."""

import ast
import warnings
from collections.abc import Iterator
from typing import Any

from promptreg.discovery.facts import ROLES, SETTINGS, Facts, Name
from promptreg.discovery.likelihood import has_hint, is_prose

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_JINJA_OPTIONS = ("trim_blocks", "lstrip_blocks", "keep_trailing_newline")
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
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            _note_call(facts, node, uses_jinja="jinja2" in code)
        elif isinstance(node, ast.Dict):
            _note_message(facts, _entries(node))
        elif isinstance(node, ast.Tuple) and len(node.elts) == 2:
            _note_message(facts, dict(zip(("role", "content"), node.elts, strict=True)))
    return facts


def _definitions(
    node: ast.AST, scope: tuple[str, ...], returns: bool = False
) -> Iterator[tuple[tuple[str, ...], ast.expr]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, _Function | ast.ClassDef):
            yield from _definitions(child, (*scope, child.name), isinstance(child, _Function))
        elif isinstance(child, ast.Assign | ast.AnnAssign) and child.value:
            target = child.targets[0] if isinstance(child, ast.Assign) else child.target
            if isinstance(target, ast.Name):
                yield (*scope, target.id), child.value
        elif isinstance(child, ast.Return) and child.value and returns:
            yield scope, child.value
        elif not isinstance(child, ast.expr):
            yield from _definitions(child, scope, returns)


def _note_definition(facts: Facts, names: tuple[str, ...], value: ast.expr) -> None:
    if len(names) == 1 and (literal := _literal(value)) is not None:
        facts.constants[names[0]] = literal
    if isinstance(value, ast.Dict):
        for key, item in _entries(value).items():
            _note_definition(facts, (*names, key), item)
    elif _may_be_prompt(names[-1], value):
        facts.named.setdefault(".".join(names), value.lineno)


def _may_be_prompt(name: str, value: ast.expr) -> bool:
    if isinstance(value, ast.Await):
        return False
    if isinstance(value, ast.Call):
        callee = _identifier(value.func) or ""
        builds_text = (
            "dedent",
            "cleandoc",
            "strip",
            "lstrip",
            "rstrip",
            "join",
            "format",
            "replace",
        )
        if callee == "read_text":
            return has_hint(name)
        if not (callee in builds_text or callee.startswith("from_") or callee.endswith("Template")):
            return False
    texts = [each.value for each in ast.walk(value) if isinstance(each, ast.Constant)]
    text = " ".join(each for each in texts if isinstance(each, str))
    return is_prose(text) or (
        has_hint(name)
        and ("{" in text or ("." in text and " " in text) or not isinstance(value, ast.Constant))
        and bool(text)
    )


def _entries(node: ast.Dict) -> dict[str, ast.expr]:
    pairs = zip(node.keys, node.values, strict=True)
    return {
        key.value: value
        for key, value in pairs
        if isinstance(key, ast.Constant) and isinstance(key.value, str)
    }


def _identifier(node: ast.AST) -> str | None:
    """The last name in `a.b`, `a["b"]` or `b`."""
    if isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
        return str(node.slice.value)
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", None)


def _literal(node: ast.expr) -> Any:
    """Also the default of a variable of the environment, marked as a list of one."""
    if (
        isinstance(node, ast.Call)
        and _identifier(node.func) in ("getenv", "get")
        and len(node.args) == 2
    ):
        default = _literal(node.args[1])
        return None if default is None else [default]
    return node.value if isinstance(node, ast.Constant) else None


def _note_message(facts: Facts, entries: dict[str, ast.expr]) -> None:
    role = _literal(entries["role"]) if entries.keys() >= {"role", "content"} else None
    if isinstance(role, str) and role in ROLES:
        _note_role(facts, entries["content"], ROLES[role])
    if "model" in entries and "messages" in entries:
        _note_settings(facts, entries)


def _note_role(facts: Facts, content: ast.expr, role: str) -> None:
    if isinstance(content, ast.Constant | ast.JoinedStr):
        if role == "system" and is_prose(ast.unparse(content)):
            facts.inline.append(content.lineno)
        return
    if isinstance(content, ast.Call):
        # It is filled on its way, or a function builds it.
        method = content.func
        is_filled = isinstance(method, ast.Attribute) and method.attr in (
            "format",
            "render",
            "replace",
            "strip",
        )
        name = _identifier(
            method.value if is_filled and isinstance(method, ast.Attribute) else method
        )
    elif name := _identifier(content):
        facts.styles.setdefault(name, "none")
    if name:
        facts.roles.setdefault(name, role)


def _note_call(facts: Facts, call: ast.Call, *, uses_jinja: bool) -> None:
    callee = _identifier(call.func) or ""
    keywords = {each.arg: each.value for each in call.keywords if each.arg}
    first = call.args[0] if call.args else keywords.get("content") or keywords.get("template")
    for keyword in keywords.keys() & ROLES.keys() - {"user"}:
        _note_role(facts, keywords[keyword], ROLES[keyword])
    if first and callee.endswith("Message") and callee.lower() in ROLES:
        _note_role(facts, first, ROLES[callee.lower()])
    _note_settings(facts, keywords)

    style = _STYLES_BY_CALL.get(callee) or ("format" if callee.endswith("PromptTemplate") else None)
    style = "jinja" if callee == "Template" and uses_jinja else style
    if style and first and (name := _identifier(first)):
        facts.styles[name] = style
    if isinstance(call.func, ast.Attribute):
        _note_method(facts, callee, call.func.value, first)
    if callee.endswith("Environment"):
        facts.jinja |= {
            name: True for name in _JINJA_OPTIONS if name in keywords and _literal(keywords[name])
        }


def _note_method(facts: Facts, method: str, receiver: ast.expr, first: ast.expr | None) -> None:
    name = _identifier(receiver)
    if name and method in ("format", "format_map"):
        facts.styles[name] = "format"
    elif (
        name
        and method == "replace"
        and first
        and isinstance(old := _literal(first), str)
        and old.startswith("{")
    ):
        facts.styles[name] = "double" if old.startswith("{{") else "single"
    elif method == "strip" and isinstance(receiver, ast.Call):
        facts.strips_files |= _identifier(receiver.func) in ("read", "read_text")


def _note_settings(facts: Facts, entries: dict[str, ast.expr]) -> None:
    for key in entries.keys() & SETTINGS.keys():
        literal, name = _literal(entries[key]), _identifier(entries[key])
        if literal is not None or name:
            facts.settings.setdefault(
                SETTINGS[key], Name(name or "") if literal is None else literal
            )

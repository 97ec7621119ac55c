"""How a Python file sets up its Jinja environments."""

import ast
from contextlib import suppress
from typing import Any

from promptreg.extensions.sources.discovery.facts import Environment, Facts, Name
from promptreg.extensions.sources.discovery.python_nodes import (
    Assigned,
    entries,
    file_behind,
    identifier,
    literal,
)

_JINJA_OPTIONS = (
    *("trim_blocks", "lstrip_blocks", "keep_trailing_newline", "autoescape"),
    *("variable_start_string", "variable_end_string", "block_start_string", "block_end_string"),
    *("comment_start_string", "comment_end_string"),
)


def note_jinja(facts: Facts, call: ast.Call, assigned: Assigned, *, uses_jinja: bool) -> None:
    callee = identifier(call.func) or ""
    first = call.args[0] if call.args else None
    template = first and (file_behind(first, assigned) or identifier(first))
    if _makes_environment(call) and uses_jinja:
        name = next((name for name, values in assigned.items() if call in values), "")
        facts.environments.append(_environment(name, call, assigned))
    elif template and callee == "Template" and uses_jinja:
        facts.templates[template] = _environment("", call, assigned)
    elif (
        template
        and callee in ("get_template", "from_string")
        and isinstance(call.func, ast.Attribute)
    ):
        name = identifier(call.func.value) or ""
        made = _made(call.func.value, assigned)
        if isinstance(made, ast.Call) and _makes_environment(made):
            facts.templates[template] = _environment(name, made, assigned)
        else:
            facts.templates[template] = Name(name)


def _makes_environment(call: ast.Call) -> bool:
    return (identifier(call.func) or "").endswith("Environment")


def _made(node: ast.expr, assigned: Assigned) -> ast.expr:
    """Returns what a name is given, if it is given only one thing, and otherwise the node."""
    values = assigned.get(identifier(node) or "", [])
    return values[0] if len(values) == 1 else node


def _environment(name: str, call: ast.Call, assigned: Assigned) -> Environment:
    given = {key: _made(value, assigned) for key, value in entries(call).items()}
    options = {key: _option(given[key]) for key in _JINJA_OPTIONS if key in given}
    loader, root = given.get("loader"), None
    if isinstance(loader, ast.Call) and identifier(loader.func) == "FileSystemLoader":
        folder = loader.args[0] if loader.args else entries(loader).get("searchpath")
        root = folder and literal(_made(folder, assigned))
    return Environment(name, options, root if isinstance(root, str) else None)


def _option(node: ast.expr) -> Any:
    if isinstance(node, ast.Call) and identifier(node.func) == "select_autoescape":
        from jinja2 import select_autoescape

        with suppress(ValueError, TypeError, AttributeError):
            keywords = {key: ast.literal_eval(value) for key, value in entries(node).items()}
            return select_autoescape(*map(ast.literal_eval, node.args), **keywords)
    return node.value if isinstance(node, ast.Constant) else None

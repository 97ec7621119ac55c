"""Finds the Jinja environment that renders a template."""

import posixpath
from contextlib import suppress
from typing import Any, NamedTuple

from promptreg.extensions.sources.discovery.facts import Environment, Facts, Name, names_file
from promptreg.extensions.sources.discovery.nodes import (
    assigned_name,
    called,
    entries,
    file_behind,
    last_name,
    literal,
    only_value,
    positional,
    receiver,
)
from promptreg.extensions.sources.guarding.module import Module
from promptreg.extensions.sources.guarding.tree import Kind, Node
from promptreg.parsing.field_types import Json

_OPTIONS = (
    *("trim_blocks", "lstrip_blocks", "keep_trailing_newline", "autoescape"),
    *("variable_start_string", "variable_end_string", "block_start_string", "block_end_string"),
    *("comment_start_string", "comment_end_string"),
)


class JinjaOptions(NamedTuple):
    options: Json
    # The loader's folder, from the top of the repository.
    root: str | None = None
    is_guess: bool = False


def note_environments(facts: Facts, module: Module) -> None:
    """Notes the environments that a file makes, and the one that renders each template."""
    uses_jinja = module.imports_from("jinja2")
    for call in module.calls:
        callee, owner = called(call), receiver(call)
        is_template = callee == "Template" and uses_jinja
        is_loaded = owner and callee in ("get_template", "from_string")
        if callee.endswith("Environment") and uses_jinja:
            facts.environments.append(_environment(assigned_name(call), call, module))
        for first in positional(call)[:1] if is_template or is_loaded else ():
            name = last_name(owner) if owner and is_loaded else ""
            made = (only_value(owner, module) or owner) if owner and is_loaded else call
            is_known = is_template or called(made).endswith("Environment")
            if template := file_behind(first, module) or last_name(first):
                facts.templates[template] = (
                    _environment(name, made, module) if is_known else Name(name)
                )


def _environment(name: str, call: Node, module: Module) -> Environment:
    given = {key: only_value(each, module) or each for key, each in entries(call).items()}
    options = {key: _option(given[key]) for key in _OPTIONS if key in given}
    loader, root = given.get("loader"), None
    if loader and called(loader) == "FileSystemLoader":
        folder = next(iter(positional(loader)), entries(loader).get("searchpath"))
        root = folder and literal(only_value(folder, module) or folder)
    return Environment(name, options, root if isinstance(root, str) else None)


def _option(node: Node) -> Any:
    if called(node) == "select_autoescape":
        from jinja2 import select_autoescape

        listed = [*map(literal, positional(node))]
        named = {key: literal(each) for key, each in entries(node).items()}
        with suppress(TypeError, AttributeError):
            return (
                None if None in (*listed, *named.values()) else select_autoescape(*listed, **named)
            )
    return node.value if node.kind in (Kind.TEXT, Kind.LITERAL) else None


def jinja_options(path: str, names: str, code: list[Facts]) -> JinjaOptions:
    """Finds the Jinja options of the template in the file `path`, or under `names` in it."""
    every = [(facts, each) for facts in code for each in facts.environments]
    used: list[tuple[Facts, Environment]] = []
    for facts in code:
        for template, by in facts.templates.items():
            if template == names.rpartition(".")[2] if names else names_file(template, path):
                named = [pair for pair in every if Name(pair[1].name) == by]
                used += named if isinstance(by, Name) else [(facts, by)]
    likeliest = [
        [pair for pair in used if _root(path, *pair)],
        used,
        [pair for pair in every if _root(path, *pair)],
        every,
    ]
    found = [_read(path, names, *pair) for pair in next(filter(None, likeliest), [])]
    if not found:
        return JinjaOptions({})
    return found[0]._replace(is_guess=any(each.is_guess or each != found[0] for each in found))


def _read(path: str, names: str, facts: Facts, environment: Environment) -> JinjaOptions:
    options = {
        key: value(None if names else path) if callable(value) else value
        for key, value in environment.options.items()
    }
    return JinjaOptions(
        {key: value for key, value in options.items() if value},
        None if names else _root(path, facts, environment),
        is_guess=None in options.values(),
    )


def _root(path: str, facts: Facts, environment: Environment) -> str | None:
    """Finds the loader's root. The application may be started in any folder above its code."""
    if environment.root is None:
        return None
    above = facts.path.split("/")[:-1]
    folders = (
        posixpath.normpath(posixpath.join(*above[:depth], environment.root))
        for depth in range(len(above) + 1)
    )
    return next((each for each in folders if each == "." or path.startswith(each + "/")), None)

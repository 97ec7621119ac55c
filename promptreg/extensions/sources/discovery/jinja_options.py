"""Finds the Jinja environment that renders a template."""

import posixpath
from typing import NamedTuple

from promptreg.extensions.sources.discovery.facts import Environment, Facts, Name, names_file
from promptreg.parsing.field_types import Json


class JinjaOptions(NamedTuple):
    options: Json
    # The loader's folder, from the top of the repository.
    root: str | None = None
    is_guess: bool = False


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

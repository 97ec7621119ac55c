"""The styles of template, by name. Each is imported only when it is used."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from promptreg.prompts.templates.template import Template


class Include(NamedTuple):
    name: str
    line: int
    # The paths that the name may stand for, relative to a folder that is searched.
    files: tuple[str, ...]
    optional: bool = False


class Style(NamedTuple):
    """Each function takes the text, and the template for its habits and includes."""

    # Each name, with the offset of its first use. Raises TemplateError.
    placeholders: Callable[[str, "Template"], dict[str, int]]
    # Raises TemplateError.
    render: Callable[[str, "Template", Mapping[str, Any]], str]
    # A pattern for what is syntax, and not prose.
    tags: str
    includes: Callable[[str, "Template"], Iterable[Include]] = lambda text, template: ()


# Each style's module, and its name there.
STYLES = {
    "double": ("placeholders", "DOUBLE"),
    "single": ("placeholders", "SINGLE"),
    "format": ("format_strings", "STYLE"),
    "jinja": ("jinja", "STYLE"),
    "mustache": ("mustache", "STYLE"),
    "handlebars": ("handlebars", "STYLE"),
    # No setting names this one: it comes with a .prompt.yml file.
    "github_models": ("github_models", "STYLE"),
    "none": ("placeholders", "NONE"),
}


@cache
def style_named(name: str) -> Style:
    module, attribute = STYLES[name]
    style: Style = getattr(import_module(f"{__package__}.{module}"), attribute)
    return style

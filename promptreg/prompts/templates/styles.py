"""The styles of template, by name. Each is imported only when it is used."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pkgutil import resolve_name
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


# Where each style is defined.
STYLES = {
    "double": "promptreg.prompts.templates.placeholders.DOUBLE",
    "single": "promptreg.prompts.templates.placeholders.SINGLE",
    "format": "promptreg.extensions.sources.styles.format_strings.STYLE",
    "jinja": "promptreg.extensions.sources.styles.jinja.STYLE",
    "mustache": "promptreg.extensions.sources.styles.mustache.STYLE",
    "handlebars": "promptreg.extensions.sources.styles.handlebars.STYLE",
    # No setting names this one: it comes with a .prompt.yml file.
    "github_models": "promptreg.extensions.sources.prompt_files.github_placeholders.STYLE",
    "none": "promptreg.prompts.templates.placeholders.NONE",
}


@cache
def style_named(name: str) -> Style:
    style: Style = resolve_name(STYLES[name])
    return style

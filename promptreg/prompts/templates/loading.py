"""Finishes a template that was read: finds what it includes, and checks its syntax."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager

from promptreg.parsing.findings import Invalid
from promptreg.parsing.reader import Reader, extension, join
from promptreg.prompts.templates.errors import TemplateError, TooMuch
from promptreg.prompts.templates.template import RenderOptions, Template, style_named
from promptreg.replies.settings import Settings

_STYLES_BY_EXTENSION = {
    **dict.fromkeys((".j2", ".jinja", ".jinja2"), "jinja"),
    ".mustache": "mustache",
    **dict.fromkeys((".hbs", ".handlebars"), "handlebars"),
}


def style_of_file(path: str) -> str | None:
    return _STYLES_BY_EXTENSION.get(extension(path))


def habits_of(settings: Settings, style: str, *, native: bool) -> RenderOptions:
    options = dict(settings.values.get("jinja", {})) if style == "jinja" else {}
    strip = settings.values.get("strip", False)
    if (root := options.pop("root", None)) is not None:
        root = join(posixpath.dirname(settings.places["jinja"].file), root)
    return RenderOptions(native, strip, options=tuple(sorted(options.items())), root=root)


def finished(template: Template, reader: Reader) -> Template:
    """Returns the template with its includes, after checking their syntax. Raises Invalid."""
    template = style_named(template.style).with_includes(template, reader)
    for each in (*template.includes.values(), template):
        with as_fault(each):
            each.placeholders  # noqa: B018 - parsed now, so that bad syntax is found at load
    return template


@contextmanager
def as_fault(template: Template) -> Iterator[None]:
    try:
        yield
    except TemplateError as error:
        where = "among the source's `settings`" if template.habits.native else "in model.yaml"
        remedy = f"Correct it, or change `template: {template.style}` {where}."
        remedy = error.remedy if isinstance(error, TooMuch) else remedy
        raise Invalid(
            "parse-error", template.place_of_line(error.line), str(error), remedy
        ) from None

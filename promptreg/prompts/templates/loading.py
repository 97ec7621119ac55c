"""Finishes a template that was read: finds what it includes, and checks its syntax."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader, extension, join
from promptreg.prompts.templates.errors import TemplateError, TooMuch
from promptreg.prompts.templates.template import Habits, Include, Template, style_named
from promptreg.replies.settings import Settings
from promptreg.snapshot.files import folders_above

_STYLES_BY_EXTENSION = {
    **dict.fromkeys((".j2", ".jinja", ".jinja2"), "jinja"),
    ".mustache": "mustache",
    **dict.fromkeys((".hbs", ".handlebars"), "handlebars"),
}


def style_of_file(path: str) -> str | None:
    return _STYLES_BY_EXTENSION.get(extension(path))


def habits_of(settings: Settings, style: str, *, native: bool) -> Habits:
    options = dict(settings.values.get("jinja", {})) if style == "jinja" else {}
    strip = settings.values.get("strip", False)
    if (root := options.pop("root", None)) is not None:
        root = join(posixpath.dirname(settings.places["jinja"].file), root)
    return Habits(native, strip, options=tuple(sorted(options.items())), root=root)


def finished(template: Template, reader: Reader) -> Template:
    """Raises Invalid."""
    includes: dict[str, Template] = {}
    pending = [template]
    for each in pending:
        text = each.field_pattern.sub("_", each.text)
        with _as_fault(each):
            wanted = list(style_named(each.style).includes(text, each))
        for include in wanted:
            place = each.place_of_line(include.line)
            if include.name not in includes and (path := _find(include, place, template, reader)):
                source = reader.text(path, place)
                includes[include.name] = Template(source.text, each.style, source, each.habits)
                pending.append(includes[include.name])
    template = replace(template, includes=includes)
    for each in (*includes.values(), template):
        with _as_fault(each):
            each.placeholders  # noqa: B018 - parsed now, so that bad syntax is found at load
    return template


@contextmanager
def _as_fault(template: Template) -> Iterator[None]:
    try:
        yield
    except TemplateError as error:
        where = "among the source's `settings`" if template.habits.native else "in model.yaml"
        remedy = f"Correct it, or change `template: {template.style}` {where}."
        remedy = error.remedy if isinstance(error, TooMuch) else remedy
        raise Invalid(
            "parse-error", template.place_of_line(error.line), str(error), remedy
        ) from None


def _find(include: Include, place: Place, outermost: Template, reader: Reader) -> str | None:
    """A loader has one root for all names, so the outermost template's folders come first."""
    folders = (*folders_above(outermost.source.path), *folders_above(place.file))
    if outermost.habits.root is not None:
        folders = (outermost.habits.root,)
    paths = list(dict.fromkeys(join(folder, file) for folder in folders for file in include.files))
    found = [path for path in paths if not path.startswith("../") and reader.files.exists(path)]
    if not (found or include.optional):
        remedy = f"It was sought at {', '.join(paths)}. Correct the name, or `git add` the file."
        raise Invalid("missing-file", place, f"there is no template {include.name}", remedy)
    if len(found) > 1 and outermost.style == "jinja":
        message = f"{include.name} could be {found[0]} or {found[1]}"
        remedy = "Name the loader's folder in the setting `jinja: {root: FOLDER}`."
        raise Invalid("source-unresolved", place, message, remedy)
    return next(iter(found), None)

"""Finds and reads the templates that a template pulls in."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader, join
from promptreg.prompts.templates.loading import as_fault
from promptreg.prompts.templates.template import Template
from promptreg.snapshot.files import folders_above


class Include(NamedTuple):
    name: str
    line: int
    # The paths that the name may stand for, relative to a folder that is searched.
    files: tuple[str, ...]
    optional: bool = False


@dataclass(frozen=True)
class Includes:
    """Reads the templates that a template pulls in, as a style's `with_includes`."""

    named_in: Callable[[str, Template], Iterable[Include]]

    def __call__(self, template: Template, reader: Reader) -> Template:
        found: dict[str, Template] = {}
        pending = [template]
        for each in pending:
            with as_fault(each):
                wanted = list(self.named_in(each.field_pattern.sub("_", each.text), each))
            for include in wanted:
                place = each.place_of_line(include.line)
                if include.name not in found and (path := _find(include, place, template, reader)):
                    source = reader.text(path, place)
                    found[include.name] = Template(source.text, each.style, source, each.habits)
                    pending.append(found[include.name])
        return replace(template, includes=found)


def _find(include: Include, place: Place, outermost: Template, reader: Reader) -> str | None:
    """Finds an included file.

    A loader has one root for all names, so the outermost template's folders come first.
    """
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

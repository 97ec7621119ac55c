"""Parses the repository's modules, each once, and finds the file that an import means."""

import ast
import posixpath
import sys
import warnings
from typing import NamedTuple
from weakref import WeakKeyDictionary

from promptreg.extensions.sources.python.changes import PythonChanges
from promptreg.extensions.sources.python.scopes import PythonScope, scope_of
from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.reader import Reader, conflict_in, join
from promptreg.snapshot.files import folders_above


class PythonModule(NamedTuple):
    scope: PythonScope
    changes: PythonChanges


_PARSED: WeakKeyDictionary[Reader, dict[str, PythonModule | Invalid]] = WeakKeyDictionary()


def module_of(source: Source, reader: Reader) -> PythonModule:
    parsed = _PARSED.setdefault(reader, {})
    if source.path not in parsed:
        parsed[source.path] = _parse(source)
    module = parsed[source.path]
    if isinstance(module, Invalid):
        # A copy, because a traceback would keep the reader alive.
        fault = module.fault
        raise Invalid(fault.rule, fault.place, fault.message, fault.remedy)
    return module


def _parse(source: Source) -> PythonModule | Invalid:
    try:
        with warnings.catch_warnings(action="ignore"):
            # As bytes, so that a declared encoding has the effect that it has in Python.
            tree = ast.parse(source.text.encode())
        scope = scope_of(tree, PythonScope(tree, source))
        return PythonModule(scope, PythonChanges(scope))
    except (SyntaxError, ValueError) as error:
        place = source.at_line(getattr(error, "lineno", None) or 1)
        version = f"{sys.version_info.major}.{sys.version_info.minor}"
        message = f"Python {version} cannot parse this: {getattr(error, 'msg', error)}"
        remedy = "Correct it, or install promptreg with the Python that the application uses."
        return conflict_in(source) or Invalid("parse-error", place, message, remedy)
    except (RecursionError, MemoryError):
        return Invalid("parse-error", source.start, "the code is nested too deeply", "Split it.")


def file_of(stem: str, reader: Reader) -> str | None:
    """Finds a module's file from its path without an ending. A package wins, as in Python."""
    paths = (join(stem, "__init__.py"), f"{stem}.py")
    return next((path for path in paths if reader.files.exists(path)), None)


def relative_stem(importer: str, level: int, dotted: str) -> str | None:
    stem = join(posixpath.dirname(importer), "../" * (level - 1) + dotted.replace(".", "/"))
    return None if stem.split("/")[0] == ".." else stem


def roots_holding(importer: str, dotted: str, reader: Reader) -> list[str]:
    """Lists the folders that hold the module, of those that may be on the importer's path."""
    folders = [each for above in folders_above(importer) for each in (above, join(above, "src"))]
    stem = dotted.replace(".", "/")
    roots = [each for each in dict.fromkeys(folders) if file_of(join(each, stem), reader)]
    # A package's own folder is on the path only if a file in it is run as a script.
    outside = [each for each in roots if not reader.files.exists(join(each, "__init__.py"))]
    return outside or ([] if is_library(dotted) else roots)


def is_library(dotted: str) -> bool:
    name = dotted.partition(".")[0]
    return name in sys.stdlib_module_names or name.startswith(("langchain", "jinja2", "pydantic"))

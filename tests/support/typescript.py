"""Reading TypeScript from files that are only in memory."""

from promptreg.extensions.sources.text import SourceText
from promptreg.extensions.sources.typescript.extract import extract
from promptreg.parsing.findings import Source
from promptreg.parsing.reader import Reader
from promptreg.prompts.templates.template import RenderOptions
from tests.support.python_code import InMemory


def read(files, name="P"):
    """`files` is one file's code, or several files of which the first is read."""
    files = {"a.ts": files} if isinstance(files, str) else files
    reader = Reader(InMemory(files))
    return extract(reader.text(next(iter(files))), name, Source("promptreg.yaml").start, reader)


def filled(value, **variables):
    if isinstance(value, SourceText):
        return value.template("none", RenderOptions()).render(variables)
    if isinstance(value, dict):
        return {key: filled(item, **variables) for key, item in value.items()}
    return [filled(item, **variables) for item in value] if isinstance(value, list) else value

"""Reads what a reference names. Each language's parser is imported only when it is needed."""

from collections.abc import Callable
from importlib import import_module

from promptreg.extensions.sources import whole_file
from promptreg.extensions.sources.declaration import Reference
from promptreg.extensions.sources.text import Value, unresolved
from promptreg.parsing.findings import Place, Source
from promptreg.parsing.reader import Reader, extension

# Given the file, the dotted names after the colon, and where the reference is written. It reads
# any other file through the reader, never runs code, and raises Invalid.
Extractor = Callable[[Source, str, Place, Reader], Value]

JAVASCRIPT = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
CODE = {
    ".py": "promptreg.extensions.sources.python.extract",
    **dict.fromkeys(JAVASCRIPT, "promptreg.extensions.sources.typescript.extract"),
}
DATA = dict.fromkeys((".yaml", ".yml", ".json", ".toml"), "promptreg.extensions.sources.data_key")


def resolve(reference: Reference, reader: Reader, *, as_data: bool = False) -> Value:
    """Reads the value that a reference names.

    With `as_data`, a data file named with no key is parsed. Otherwise it is its own text.
    """
    source = reader.referenced(reference.file, reference.place)
    kind = extension(reference.file)
    if not reference.names and kind in CODE:
        remedy = f"Name what holds the text, as in {reference.file}:SYSTEM_PROMPT."
        raise unresolved(reference.place, f"{reference.file} is code, not a text", remedy)
    if not reference.names and not (as_data and kind in DATA):
        return whole_file.read(source)
    module = (CODE | DATA).get(kind)
    if module is None:
        message = f"promptreg cannot look up `{reference.names}` in {reference.file}"
        remedy = f"Name the whole file, or one that ends in {' '.join(CODE | DATA)}."
        raise unresolved(reference.place, message, remedy)
    extract: Extractor = import_module(module).extract
    return extract(source, reference.names, reference.place, reader)

"""Python modules held in memory, and what the extractor makes of them."""

from textwrap import dedent

import pytest

from promptreg.extensions.sources.python.extract import extract
from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.reader import Reader
from promptreg.prompts.templates.template import RenderOptions
from promptreg.snapshot.files import Files, UnreadableFile

MAIN = "app/main.py"


class InMemory(Files):
    def __init__(self, contents):
        self.contents = contents

    def under(self, folder):
        return sorted(path for path in self.contents if path.startswith(f"{folder}/"))

    def exists(self, path):
        return path in self.contents

    def read(self, path, limit=0):
        if path not in self.contents:
            raise UnreadableFile("does not exist", "Check the path.")
        return self.contents[path].encode()


def value_in(reader, names, path=MAIN):
    return extract(reader.text(path), names, Source("promptreg.yaml").start, reader)


def read(code, names="X", others=None):
    code = dedent(code).removeprefix("\n")
    return value_in(Reader(InMemory({MAIN: code, **(others or {})})), names)


def printed(text, /, **variables):
    return text.template("none", RenderOptions(native=True)).render(variables)


def refusal(code, names="X", others=None):
    with pytest.raises(Invalid) as raised:
        read(code, names, others)
    return raised.value.fault

"""Which of the prompts that were found a call sends, and in which roles."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from promptreg.extensions.sources.declaration import Reference
from promptreg.extensions.sources.discovery.facts import Call, Turn, is_text_file, names_file
from promptreg.extensions.sources.discovery.finding import Found
from promptreg.extensions.sources.references import DATA, resolve
from promptreg.extensions.sources.text import SourceText, Value
from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.reader import Reader, extension

# What a source can say: a system message, a list of messages, the case's history, and a question.
_SHAPE = re.compile(r"(system )?(messages )?((history )?(user|input) )?")


class Unreadable(Exception):
    """Says which part of a request only running the code would tell."""

    def __init__(self, why: str, line: int = 0) -> None:
        super().__init__(why)
        self.line = line


def value_in(path: str, name: str, reader: Reader) -> Value:
    """Reads what a name means in a file, which may have imported it. Raises Invalid."""
    return resolve(Reference(path, name, Source("promptreg.yaml").start), reader, as_data=True)


def sent_by(call: Call, path: str, prompts: Sequence[Found], reader: Reader) -> list[Found]:
    """Returns the prompts that make up all of the call's messages, or raises Unreadable."""
    group, shape = [], ""
    for turn, prompt in turns_of(call.turns, path, prompts, reader):
        if prompt:
            role = "messages" if prompt.role == "messages" else turn.role or prompt.role
            group.append(replace(prompt, role=role))
        elif turn.is_input and turn.role in ("user", "messages"):
            role = "input" if turn.role == "user" else "history"
        else:
            what = "list of messages" if turn.role == "messages" else "message"
            raise Unreadable(f"only running the code would tell what this {what} holds", turn.line)
        shape += f"{role} "
    if not (shape and _SHAPE.fullmatch(shape)):
        raise Unreadable("only running the code would tell this call's messages")
    return group


def turns_of(
    turns: Iterable[Turn], path: str, prompts: Sequence[Found], reader: Reader
) -> Iterator[tuple[Turn, Found | None]]:
    """Yields each message of a call in the file `path`, with the prompt that it is, if any."""
    for turn in turns:
        named = (_named(name, path, prompts, reader) for name in turn.names)
        if (prompt := next(filter(None, named), None)) or not turn.within:
            yield turn, prompt
        else:
            yield from turns_of(turn.within, path, prompts, reader)


def _named(name: str, path: str, prompts: Sequence[Found], reader: Reader) -> Found | None:
    if is_text_file(name):
        files = [each for each in prompts if each.ref == each.path and names_file(name, each.path)]
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
        return _only(files) or _only([each for each in files if each.path == beside])
    if own := _only([each for each in prompts if each.ref == f"{path}:{name}"]):
        return own
    keys = name.split(".")
    alike = [each for each in prompts if re.split("[:.]", each.ref)[-1] == keys[-1]]
    with suppress(Invalid):
        value = value_in(path, name, reader)
        while value and isinstance(value, list | dict):
            value = value.get("content") if isinstance(value, dict) else value[0]
        if not isinstance(value, SourceText):
            return None
        lines = {(piece.place.file, piece.place.position[0]) for piece in value.pieces}
        same = [each for each in alike if lines <= each.made_from]
        return min(same, key=lambda each: len(each.made_from), default=None)
    # The code has loaded a data file, and takes this key from it.
    in_data = [each for each in alike if extension(each.path) in DATA and len(keys) > 1]
    return _only(in_data) or _only([e for e in in_data if e.ref.endswith(".".join(keys[-2:]))])


def _only(prompts: list[Found]) -> Found | None:
    return prompts[0] if len(prompts) == 1 else None

"""Goes once through a repository's files, and parses only those that may hold a prompt."""

import gc
import os
import re
import signal
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from threading import Thread
from typing import Any, NamedTuple

from promptreg import limits
from promptreg.extensions.sources.discovery.calls import CallReader
from promptreg.extensions.sources.discovery.facts import Facts, Turn
from promptreg.extensions.sources.discovery.jinja_options import note_environments
from promptreg.extensions.sources.discovery.likelihood import has_hint, is_elsewhere, is_prose
from promptreg.extensions.sources.discovery.texts import note_texts
from promptreg.extensions.sources.guarding.module import parse
from promptreg.extensions.sources.guarding.program import Program, name_of
from promptreg.extensions.sources.guarding.tree import Kind
from promptreg.extensions.sources.prompt_files.table import FORMATS
from promptreg.extensions.sources.references import CODE, DATA
from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.reader import Reader, extension
from promptreg.prompts.templates.loading import style_of_file
from promptreg.snapshot.files import Files, UnreadableFile

# A larger file is generated, or is data.
_MOST_BYTES = limits.MIB // 2
_LEAST_TO_SHARE = limits.MIB
_TEXT_FILES = (".md", ".txt", ".tmpl", ".tpl")
# These only decide which files are worth parsing. What they hold is read from the syntax tree.
_SIGNS = (b"prompt", b"instruction", b"system", b"you are ", b"persona", b"backstory")
_NAMED_TEXT = re.compile(
    rb"(?:prompt|instruction|system|persona|backstory)\w*['\"]?\s*[=(:]|you are |['\"]system['\"]"
)
_SIGNS_OF_A_MODEL = (b"model=", b"model:", b"model =", b'model":', b"model_name", b"environment(")
_SIGNS_OF_USE = (
    *(b"prompts", b"get_template", b"completions.create", b"messages.create"),
    *(b"responses.create", b"openai(", b"anthropic("),
)
_MODEL_NAME = re.compile(rb"gpt|claude|gemini|llama|mistral|openai|anthropic|jinja|llm")


class LikelyPrompt(NamedTuple):
    """Something that may be a prompt."""

    path: str
    names: str
    line: int
    # The role in which a call is seen to send it. Empty if the message states its own.
    sent_as: str | None = None


@dataclass
class Scan:
    candidates: list[LikelyPrompt] = field(default_factory=list)
    code: list[Facts] = field(default_factory=list)


def is_prompt_file(path: str) -> bool:
    """Whether the file is in a prompt format of its own, such as Prompty's."""
    return path.lower().endswith(tuple(FORMATS))


def scan(files: Files, paths: Iterable[str]) -> Scan:
    found, paths = Scan(), dict.fromkeys(paths)
    code: dict[str, str] = {}
    for path in paths:
        kind = extension(path)
        is_text = kind in _TEXT_FILES or style_of_file(path)
        is_readable = is_text or is_prompt_file(path) or kind in CODE or kind in DATA
        if not is_readable or is_elsewhere(path):
            continue
        if is_prompt_file(path):
            found.candidates.append(LikelyPrompt(path, "", 1))
            continue
        try:
            content = files.read(path, _MOST_BYTES)
        except UnreadableFile:
            continue
        lowered = content.lower()
        is_likely = "prompt" in path.lower() or _holds(lowered, _SIGNS, _NAMED_TEXT)
        if is_text:
            if has_hint(path) or lowered.lstrip().startswith(b"you are "):
                found.candidates.append(LikelyPrompt(path, "", 1))
        elif kind in DATA:
            found.candidates += _keys(path, files) if is_likely else ()
        elif (
            is_likely
            or _holds(lowered, _SIGNS_OF_A_MODEL, _MODEL_NAME)
            or any(sign in lowered for sign in _SIGNS_OF_USE)
        ):
            code[path] = content.decode(errors="replace").replace("\r\n", "\n")
    found.code = _all_facts(code)
    found.candidates += (
        LikelyPrompt(e.path, *each) for e in found.code for each in e.named.items()
    )
    by_name = {each[:2]: each for each in (*found.candidates, *_sent(found, files, paths))}
    found.candidates = sorted(by_name.values(), key=lambda each: each.path)
    return found


def _sent(found: Scan, files: Files, paths: Collection[str]) -> Iterator[LikelyPrompt]:
    """Yields the texts that the calls send, which need not look like prompts."""
    program, known = Program(files), {each.path: each for each in found.code}
    turns: list[tuple[str, Turn]] = [
        (facts.path, e) for facts in found.code for call in facts.calls for e in call.turns
    ]
    for caller, turn in turns:
        turns += ((caller, each) for each in turn.within)
        for name in turn.names if turn.role in ("system", "user", "") else ():
            for path in program.text_files(name):
                if path in paths and not is_elsewhere(path):
                    yield LikelyPrompt(path, "", 1, turn.role)
            module = program.module(caller)
            meant = module and program.within(module.tree, tuple(name.split(".")))
            if not meant or (path := meant[0].scope.file) not in paths or is_elsewhere(path):
                continue
            if path not in known:
                known[path] = _facts(path, program.text(path))
                found.code.append(known[path])
            (scope, own), keys = meant
            owners = [name_of(e) for e in (scope, *scope.above()) if e.kind is Kind.CLASS]
            if line := known[path].texts.get(
                names := ".".join([*owners[::-1], own, *map(str, keys)])
            ):
                yield LikelyPrompt(path, names, line, turn.role)


def _holds(content: bytes, signs: tuple[bytes, ...], pattern: re.Pattern[bytes]) -> bool:
    return any(sign in content for sign in signs) and bool(pattern.search(content))


def _all_facts(code: dict[str, str]) -> list[Facts]:
    """Parses each file, on all processors if there is much code and forking is safe.

    A new interpreter would not do, since it starts by importing from the current folder.
    """
    if sys.platform != "linux" or sum(map(len, code.values())) < _LEAST_TO_SHARE:
        return list(map(_facts, code, code.values()))
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    with ProcessPoolExecutor(None, get_context("fork"), _follow_parent) as pool:
        return list(pool.map(_facts, code, code.values(), chunksize=8))


def _follow_parent() -> None:
    """Leaves Ctrl-C to the command, and ends this worker if the command is killed."""
    from multiprocessing import parent_process

    def end_with(parent: Any) -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=end_with, args=[parent_process()], daemon=True).start()


def _facts(path: str, code: str) -> Facts:
    facts = Facts(path)
    gc.collect(0)  # the last file's tree is a cycle, and the command collects seldom
    if module := parse(path, code):
        note_texts(facts, module)
        note_environments(facts, module)
        CallReader(module).note(facts)
    return facts


def _keys(path: str, files: Files) -> list[LikelyPrompt]:
    from promptreg.extensions.sources import data_key

    reader = Reader(files)
    try:
        source: Source = reader.text(path)
        data, place = data_key.parse(source, reader)
    except Invalid:
        return []
    return [
        LikelyPrompt(path, ".".join(keys), data_key.first_line(place.child(*keys)))
        for keys in _texts_in(data, ())
    ]


def _texts_in(data: Any, keys: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """Yields the keys of what may be a prompt.

    A list is a prompt only as a whole, and otherwise is likely to be data.
    """
    if isinstance(data, dict) and len(keys) < 6:
        for key, item in data.items():
            yield from _texts_in(item, (*keys, key))
    elif isinstance(data, list):
        if data and all(isinstance(each, dict) and "role" in each for each in data):
            yield keys
    elif isinstance(data, str) and keys and (is_prose(data) or "{" in data):
        yield keys

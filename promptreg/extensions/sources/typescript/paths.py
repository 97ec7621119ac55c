"""Which file of the repository an import names."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from promptreg.extensions.sources.text import unresolved
from promptreg.parsing.findings import Invalid, Place
from promptreg.parsing.reader import Reader, join
from promptreg.snapshot.files import folders_above

_TYPESCRIPT = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
# A tsconfig.json may have comments, and a comma after the last item.
_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*+[}\]])')


def find(specifier: str, place: Place, reader: Reader) -> str | None:
    """Finds the file that an import names, or returns None for a package."""
    is_relative = specifier.partition("/")[0] in (".", "..")
    folder = posixpath.dirname(place.file)
    stems = [join(folder, specifier)] if is_relative else _aliased(specifier, place, reader)
    is_folder = specifier.rpartition("/")[2] in ("", ".", "..")
    for stem in stems:
        for path in _candidates(stem, is_folder, "ts" in posixpath.splitext(place.file)[1]):
            if _exists(path, reader):
                return path
    if is_relative:
        message = f"the import `{specifier}` names no file of the repository"
        raise unresolved(place, message, "Correct the path, or add the file to git.")
    return None


def _exists(path: str, reader: Reader) -> bool:
    return not path.startswith(("/", "../")) and "\0" not in path and reader.files.exists(path)


def _candidates(stem: str, is_folder: bool, typescript_first: bool) -> list[str]:
    base, ending = posixpath.splitext(stem)
    sources = [base + each for each in _TYPESCRIPT.get(ending, ())]
    typed, plain = (".ts", ".tsx"), (".js", ".jsx", ".mjs")
    endings = (*typed, *plain) if typescript_first else (*plain, *typed)
    named = [*sources, stem] if typescript_first else [stem, *sources]
    files = [each for each in named if posixpath.splitext(each)[1]]
    files += [stem + each for each in (*endings, ".json")]
    return ([] if is_folder else files) + [join(stem, f"index{each}") for each in endings]


def _aliased(specifier: str, place: Place, reader: Reader) -> Iterator[str]:
    config = next((each for each in _configs(place.file) if _exists(each, reader)), None)
    options = _options(config, place, reader, set()) if config else {}
    base, (paths, folder) = None, options.get("paths", ({}, ""))
    if "baseUrl" in options:
        base = folder = join(options["baseUrl"][1], str(options["baseUrl"][0]))
    fitting = []
    for pattern, targets in paths.items() if isinstance(paths, dict) else ():
        start, star, end = pattern.partition("*")
        rest = specifier.removeprefix(start)
        fits = specifier.startswith(start) and rest.endswith(end) if star else specifier == pattern
        if fits and isinstance(targets, list):
            fitting.append(((not star, len(start)), rest.removesuffix(end), targets))
    if fitting:
        _, middle, targets = max(fitting, key=lambda each: each[0])
        yield from (join(folder, str(each).replace("*", middle, 1)) for each in targets)
    elif base is not None:
        yield join(base, specifier)


def _configs(path: str) -> Iterator[str]:
    for folder in folders_above(path):
        yield from (join(folder, name) for name in ("tsconfig.json", "jsconfig.json"))


def _options(path: str, place: Place, reader: Reader, seen: set[str]) -> dict[str, tuple[Any, str]]:
    """Reads each compiler option, with the folder of the file that sets it."""
    seen.add(path)
    source, folder = reader.text(path, place), posixpath.dirname(path)
    text = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), source.text)
    try:
        config = json.loads(_LAST_COMMA.sub(lambda match: match[1] or "", text).strip() or "{}")
    except ValueError as error:
        at = source.at_line(getattr(error, "lineno", 1))
        raise Invalid("parse-error", at, "not valid JSON", "Correct it.") from None
    config = config if isinstance(config, dict) else {}
    options: dict[str, tuple[Any, str]] = {}
    extended = config.get("extends", [])
    for name in map(str, extended if isinstance(extended, list) else [extended]):
        parent = join(folder, name if name.endswith(".json") else f"{name}.json")
        if name.startswith(".") and parent not in seen and _exists(parent, reader):
            options |= _options(parent, place, reader, seen)
    own = config.get("compilerOptions")
    return options | {k: (v, folder) for k, v in (own if isinstance(own, dict) else {}).items()}

"""Finds the lines of tracked code, in any language, that name a version by its path."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial

from promptreg.parsing.findings import Place, Source
from promptreg.prompts.version import DEFAULT_PROMPT, Version
from promptreg.sequences import shared_start
from promptreg.snapshot import search
from promptreg.snapshot.files import Files
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.config import Config
from promptreg.suite.fixtures import fixed_part, matches

_NOT_CODE = re.compile(
    r"\.(md|mdx|markdown|rst|txt|adoc|org|tex|html?|svg|log|diff|patch|csv|tsv|jsonl|ndjson|lock)$"
    r"|(^|/)(readme|changelog|changes|news|history|todo|notes|codeowners|promptreg\.ya?ml"
    r"|\.gitattributes|\.\w+ignore|\.secrets\.baseline)$"
    r"|(^|/)v[0-9.]+/(model|messages|schema|tools)\.(json|ya?ml)$",
    re.IGNORECASE,
)
# How a JSON report and a JUnit one start.
_REPORT = re.compile(
    r'\{\s*"format": \d+,.{0,400}"result":|(<\?xml[^>]*>\s*)?<testsuites', re.DOTALL
)
_QUOTE, _SLASHES = "[\"'`]", r"[/\\]*+"
# What stands between two parts of a path: `, `, `) / `, ` + os.sep + ` or `).join(`.
_GLUE = (
    rf"\s*+[),/+.\\](?:\s++|[(),/+.\\]|{_QUOTE}[/\\]++{_QUOTE}|[rf](?={_QUOTE})"
    r"|join\w*|resolve|os|path|file|sep\w*){0,20}+"
)
_FOLDER = "s?_?(?:dir|directory|path|root|folder)"
# From a folder's name to the next part. The name is written out, or is a variable's: PROMPT_DIR.
_WRITTEN = rf"[/\\]++|{_SLASHES}{_QUOTE}{_GLUE}{_QUOTE}{_SLASHES}"
_VARIABLE = rf"{_FOLDER}[/\\]++|(?:{_FOLDER}|s)?(?:\}}[/\\]++|{_GLUE}{_QUOTE}{_SLASHES})"
# v1 is not v10, v1.2, v1-old or v1.json.
_END = r"(?![\w-]|\.(?!md\b|txt\b)\w)"
_OTHER_FILE = re.compile(r"/(?!system|user|messages|schema|tools|model)\w")


def callers(files: Files, config: Config, versions: Iterable[Version]) -> dict[str, list[Place]]:
    """Returns, by each version's path, the lines of code in `files` that name it.

    A version may be one that `files` no longer has. Only those in the prompts folder are looked
    for, and documents and promptreg's own files are no code.
    """
    wanted = [each for each in versions if each.name]
    if not (wanted and isinstance(files, Snapshot) and files.repository):
        return {}
    words = {each.name for each in wanted} | {each.name.upper() for each in wanted}
    own = [*config.fixtures, config.recordings, *(each.path for each in wanted)]
    paths = [
        path
        for path in search.candidates(files, sorted(words), sorted(_parents(wanted)))
        if not (_NOT_CODE.search(path) or path == config.place.file)
        if not any(matches(place, path) for place in own if place and fixed_part(place) in path)
    ]
    namesakes = cache(partial(namesakes_in, files.entries))
    found: dict[str, list[Place]] = {}
    for path, text in search.texts(files, paths):
        if _REPORT.match(text):
            continue
        for version, line in lines_naming(wanted, path, text, namesakes):
            found.setdefault(version.path, []).append(Source(path, text).at_line(line))
    return found


def lines_naming(
    versions: Iterable[Version], file: str, text: str, namesakes: Callable[[str], Collection[str]]
) -> Iterator[tuple[Version, int]]:
    """Yields each version that a file names, with the line. `namesakes` finds paths that end so."""
    text = text.lower()
    for version in (each for each in versions if each.name in text):
        folder, name = posixpath.dirname(version.path), re.escape(version.name)
        ends = []
        if posixpath.dirname(file) == folder:  # Path(__file__).parent / "v1", or a link
            ends += [m.end() for m in re.finditer(rf"(?:\A|{_QUOTE})(?:\./)?{name}{_END}", text)]
        if (parent := posixpath.basename(folder)) and parent.lower() in text:
            found = re.finditer(spelling([version]), text)
            rivals = partial(namesakes, "/".join(version.path.split("/")[-2:]))
            ends += [match.end() for match in found if _means(version, file, match, rivals)]
        yield from ((version, n) for n in sorted({text.count("\n", 0, end) + 1 for end in ends}))


def spelling(versions: Collection[Version]) -> str:
    """Returns a pattern for the last two parts of these versions' paths, in lowercase text."""
    parents = {each.lower() for each in _parents(versions)}
    names = {each.name for each in versions}
    parent, name = ("|".join(map(re.escape, sorted(each))) for each in (parents, names))
    return rf"(?:{parent})(?:({_WRITTEN})|{_VARIABLE})(?:{name}){_END}"


def _parents(versions: Iterable[Version]) -> set[str]:
    return {posixpath.basename(posixpath.dirname(each.path)) for each in versions}


def _means(
    version: Version, file: str, match: re.Match[str], rivals: Callable[[], Collection[str]]
) -> bool:
    """Whether the match is this version's path, and no URL, route or other folder's path."""
    before = match.string[max(0, match.start() - 200) : match.start()]
    start = re.split(r"[^\w.$:/\\-]", before)[-1]
    *folders, rest = re.split(r"[/\\]+", start)
    is_longer_name = match[1] and re.search(r"(\w|\w[.-])$", rest)
    if is_longer_name or re.search(r"(?<!file)://", start):
        return False
    above = version.path.lower().split("/")[:-2]
    if match[1] and version.prompt != DEFAULT_PROMPT and folders[-1:] != above[-1:]:
        # Without the prompts folder, triage/v1 must start the path or follow a variable.
        last = folders[-1] if folders else "."
        is_route = folders == [""] and re.search(rf"(^|[(,=:])\s*{_QUOTE}?/$", before)
        is_other = re.fullmatch(r"\w[\w.-]*", last) and "prompt" not in last
        if is_route or is_other or _OTHER_FILE.match(match.string, match.end()):
            return False
    words = re.findall(r"[\w.-]+", before)[::-1]

    def fit(path: str) -> tuple[int, int, int]:
        """Ranks a path by how much of it is written, and then by how near it is to the file."""
        parts = path.lower().split("/")[:-2]
        written, shared = (
            shared_start(parts[::-1], words),
            shared_start(parts, file.lower().split("/")),
        )
        return written, shared, -len(parts)

    return all(fit(version.path) >= fit(other) for other in rivals())


def namesakes_in(paths: Iterable[str], ending: str) -> set[str]:
    """Finds the files and folders whose paths end so, as those of other projects may."""
    likely = (f"/{path}/".partition(f"/{ending}/") for path in paths if ending in path)
    return {f"{start}/{ending}"[1:] for start, found, _ in likely if found}

"""Lists what looks like a prompt, reading each as `sources` would."""

import gc
import posixpath
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby

from promptreg.extensions.sources.declaration import Reference
from promptreg.extensions.sources.discovery import likelihood
from promptreg.extensions.sources.discovery.facts import ROLES, Facts, names_file
from promptreg.extensions.sources.discovery.jinja_options import JinjaOptions, jinja_options
from promptreg.extensions.sources.discovery.scan import LikelyPrompt, is_prompt_file, scan
from promptreg.extensions.sources.prompt_files.table import read_prompt_file
from promptreg.extensions.sources.references import CODE, DATA, resolve
from promptreg.extensions.sources.text import SourceText
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Invalid, Place, Source
from promptreg.parsing.reader import Reader, extension
from promptreg.prompts.parts import read_messages
from promptreg.prompts.templates.loading import finished, style_of_file
from promptreg.prompts.templates.template import RenderOptions, Template
from promptreg.replies.settings import Settings
from promptreg.snapshot.files import Files
from promptreg.unreported import UNREPORTED

_TOP = Source("promptreg.yaml").start


@dataclass(frozen=True)
class Found:
    ref: str
    path: str
    line: int
    role: str  # system, user, messages or file
    template: str
    variables: tuple[str, ...]
    text: str
    points: int = field(repr=False, metadata=UNREPORTED)
    # Each file and line that its text is made from.
    made_from: frozenset[tuple[str, int]] = field(repr=False, metadata=UNREPORTED)
    # Those that a prompt file has.
    settings: Json = field(default_factory=dict, repr=False, metadata=UNREPORTED, compare=False)
    jinja: JinjaOptions | None = field(default=None, repr=False, metadata=UNREPORTED, compare=False)
    # The code shows that it is sent as it stands.
    is_unfilled: bool = field(default=False, repr=False, metadata=UNREPORTED)


@dataclass(frozen=True)
class LeftOut:
    """Something that looks like a prompt, but cannot be read exactly."""

    ref: str
    path: str
    line: int
    why: str


@dataclass
class Discovery:
    prompts: list[Found] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    code: list[Facts] = field(default_factory=list, repr=False, metadata=UNREPORTED)


def discover(files: Files, paths: Iterable[str]) -> Discovery:
    scanned = scan(files, paths)
    found = Discovery(code=scanned.code)
    uses = _Uses(scanned.code)
    for _, candidates in groupby(scanned.candidates, key=lambda candidate: candidate.path):
        reader = Reader(files)  # one for each file, so that no syntax tree is kept
        # The last reader and then its scopes are cycles, and the command collects seldom.
        gc.collect(0)
        gc.collect(1)
        for candidate in candidates:
            try:
                prompt = _read(candidate, uses, reader)
            except Invalid as error:
                found.left_out += _left_out(candidate, error, uses, reader)
            else:
                found.prompts += [prompt] if prompt and prompt.points >= likelihood.ENOUGH else []
    known = {line for each in found.prompts for line in each.made_from}
    for facts in scanned.code:
        why = "it is written straight into a call, so it has no name to refer to"
        lines = (line for line in facts.inline if (facts.path, line) not in known)
        found.left_out += (LeftOut(facts.path, facts.path, line, why) for line in lines)
    found.prompts.sort(key=lambda each: (-each.points, each.path, each.line))
    return found


class _Uses:
    """What the code does with a name: in the file that defines it, or else anywhere."""

    def __init__(self, code: list[Facts]) -> None:
        self.code = code
        self._file_roles = [pair for facts in code for pair in facts.file_roles.items()]
        self._unfilled = [pair for facts in code for pair in facts.unfilled_files.items()]
        self._by_path = {facts.path: facts for facts in code}
        self._roles = {name: role for facts in code for name, role in facts.roles.items()}
        styles = (pair for facts in code for pair in facts.styles.items())
        # One use that fills it outweighs any that do not.
        self._styles = dict(sorted(styles, key=lambda pair: pair[1] != "none"))

    def of(self, candidate: LikelyPrompt) -> tuple[str | None, str | None]:
        """Returns the candidate's role and its style, where the code tells."""
        own, name = self._by_path.get(candidate.path), candidate.names.rpartition(".")[2]
        if not candidate.names:
            roles = (role for file, role in self._file_roles if names_file(file, candidate.path))
            unfilled = {each for file, each in self._unfilled if names_file(file, candidate.path)}
            return next(roles, None), "none" if unfilled == {True} else None
        if own is None:
            return None, None
        if "." in candidate.names and name.islower():  # a local, which other files cannot mean
            return own.roles.get(name), own.styles.get(name)
        return own.roles.get(name) or self._roles.get(name), self._styles.get(name)

    def is_unfilled(self, candidate: LikelyPrompt) -> bool:
        if extension(candidate.path) in DATA:
            return self._styles.get(candidate.names.rpartition(".")[2]) == "none"
        return self.of(candidate)[1] == "none"


def _ref(candidate: LikelyPrompt) -> str:
    return f"{candidate.path}:{candidate.names}" if candidate.names else candidate.path


def _name(candidate: LikelyPrompt) -> str:
    return candidate.names or posixpath.basename(candidate.path)


def _read(candidate: LikelyPrompt, uses: _Uses, reader: Reader) -> Found | None:
    reference = Reference(candidate.path, candidate.names, _TOP)
    if is_prompt_file(candidate.path):
        prompt = read_prompt_file(Settings({}, {}), reader, reference)
        found = _found(candidate, "file", prompt.templates, 10)
        return replace(found, settings=prompt.settings.values)
    role, used_as = uses.of(candidate)
    role = _stated_role(candidate, reader) or role or candidate.sent_as or None
    value = resolve(reference, reader, as_data=True)
    texts = [value] if isinstance(value, SourceText) else _contents(value)
    if not texts:
        return None
    written = "\n\n".join(each.template("none", RenderOptions()).text for each in texts)
    style = style_of_file(candidate.path) or texts[0].style or _style(texts, used_as, written)
    jinja = jinja_options(candidate.path, candidate.names, uses.code) if style == "jinja" else None
    habits = RenderOptions(native=True)
    if jinja:
        habits = habits._replace(options=tuple(sorted(jinja.options.items())), root=jinja.root)
    templates = [finished(each.template(style, habits), reader) for each in texts]
    has_variables = any(each.placeholders for each in templates)
    if not isinstance(value, SourceText):
        role = "messages"
    points = likelihood.points(
        candidate.path,
        _name(candidate),
        written,
        is_sent=role is not None,
        has_variables=has_variables,
    )
    if candidate.sent_as is not None:
        points = max(points, likelihood.ENOUGH)
    role = role or likelihood.role_of(_name(candidate), written, has_variables=has_variables)
    return replace(
        _found(candidate, role, templates, points),
        jinja=jinja,
        is_unfilled=style == "none" and uses.is_unfilled(candidate),
    )


def _stated_role(candidate: LikelyPrompt, reader: Reader) -> str | None:
    """Reads the `role` that stands beside a `content`."""
    parent, dot, name = candidate.names.rpartition(".")
    with suppress(Invalid):
        if name == "content":
            role = resolve(Reference(candidate.path, f"{parent}{dot}role", _TOP), reader)
            return ROLES.get(role.constant or "") if isinstance(role, SourceText) else None
    return None


def _contents(value: object) -> list[SourceText]:
    """Returns the texts of a list of messages, and none for anything else."""
    texts: list[SourceText] = []

    def note(text: SourceText) -> Template:
        texts.append(text)
        return text.template("none", RenderOptions())

    try:
        read_messages(value, _TOP, SourceText, note)
    except Invalid:
        return []
    return texts


def _style(texts: list[SourceText], used_as: str | None, written: str) -> str:
    if used_as:
        return used_as
    return "none" if any(each.constant is None for each in texts) else likelihood.style_of(written)


def _found(candidate: LikelyPrompt, role: str, templates: list[Template], points: int) -> Found:
    places: list[Place] = [place for each in templates for _, place in each.spans]
    places += (t.source.start for each in templates for t in each.includes.values())
    return Found(
        _ref(candidate),
        candidate.path,
        candidate.line,
        role,
        templates[0].style if templates else "none",
        _variables(templates),
        "\n\n".join(each.text for each in templates),
        points,
        frozenset((place.file, place.position[0]) for place in places),
    )


def _variables(templates: list[Template]) -> tuple[str, ...]:
    """Lists the variables: the positional ones by number, and then the others as they come."""
    names = dict.fromkeys(name for each in templates for name in each.placeholders)
    return tuple(sorted(names, key=lambda name: (0, int(name)) if name.isdecimal() else (1, 0)))


def _left_out(
    candidate: LikelyPrompt, error: Invalid, uses: _Uses, reader: Reader
) -> list[LeftOut]:
    """Reports an unreadable candidate, if its name and its first lines look like a prompt's."""
    source = reader.sources.get(candidate.path)
    start = " ".join(source.lines[candidate.line - 1 : candidate.line + 5]) if source else ""
    if extension(candidate.path) in CODE:
        start = re.split("[\"'`]+", start, maxsplit=1)[-1]
    is_sent = uses.of(candidate)[0] is not None or is_prompt_file(candidate.path)
    points = likelihood.points(
        candidate.path, _name(candidate), start, is_sent=is_sent, has_variables=False
    )
    place = error.fault.place
    if place.file == _TOP.file:
        place = Source(candidate.path).at_line(candidate.line)
    left_out = LeftOut(_ref(candidate), place.file, place.position[0], error.fault.message)
    return [left_out] if points >= likelihood.ENOUGH else []

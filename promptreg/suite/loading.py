"""Loads everything that one configuration covers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import NamedTuple

from promptreg import extension_table, limits
from promptreg.checks.case import Case
from promptreg.errors import UsageError
from promptreg.frozen import frozen
from promptreg.parsing.findings import Fault, Invalid, Source
from promptreg.parsing.reader import Reader, join
from promptreg.prompts.folder import read_versions
from promptreg.prompts.version import DEFAULT_PROMPT, PromptVersion, Version
from promptreg.snapshot.files import Files, folders_above
from promptreg.suite.callers import callers
from promptreg.suite.case_files import NotCases, read_cases, too_many_cases
from promptreg.suite.config import CONFIG_NAMES, Config, read_config
from promptreg.suite.fixtures import CaseFile, find_case_files
from promptreg.wording import did_you_mean, plural, some

_KEYWORDS = ("used", "latest", "all")


class Prompt(NamedTuple):
    name: str
    versions: tuple[Version, ...]
    cases: tuple[Case, ...] = ()
    # Some case did not load, so nothing can be said of the cases as a whole.
    damaged: bool = False

    def cases_of(self, version: Version) -> list[Case]:
        return [case for case in self.cases if case.is_for(version.name)]


@frozen
class Suite:
    config: Config
    prompts: dict[str, Prompt]
    case_files: tuple[CaseFile, ...]
    reader: Reader = field(repr=False)
    # The versions that are active only while code names them.
    left_to_code: tuple[Version, ...] = ()

    @property
    def faults(self) -> list[Fault]:
        return self.reader.faults

    @property
    def loads(self) -> bool:
        return not any(fault.stops_loading for fault in self.faults)

    @property
    def versions(self) -> Iterator[Version]:
        return (version for prompt in self.prompts.values() for version in prompt.versions)

    @property
    def prompt_versions(self) -> Iterator[PromptVersion]:
        """Yields the versions that have templates and settings."""
        return filter(None, (version.as_prompt for version in self.versions))

    @property
    def runs_code(self) -> bool:
        return any(version.runs_code for version in self.versions)

    def version(self, address: str) -> Version:
        """Finds a version by `v7`, `support/v7` or its path. Raises UsageError."""
        wanted = address.rstrip("/")
        for version in self.versions:
            if version.is_named(wanted) or (len(self.prompts) == 1 and version.name == wanted):
                return version
        known = [version.address for version in self.versions]
        raise UsageError(f"There is no version `{address}`. The versions are: {some(known, 10)}.")

    def variables(self, prompt: str) -> set[str]:
        """Returns the variables of all a prompt's versions, which decide what columns mean."""
        return {name for each in self.prompts[prompt].versions for name in each.variables}

    def recordings_path(self, version: Version) -> str:
        return join(self.config.recordings, version.address + ".jsonl")


def find_config(files: Files, start_folder: str) -> str:
    """Finds the nearest configuration at or above `start_folder`, or else names one at the top."""
    for folder in (start_folder, *folders_above(start_folder)):
        for name in CONFIG_NAMES:
            if files.exists(join(folder, name)):
                return join(folder, name)
    return CONFIG_NAMES[0]


def load_prompts(files: Files, config_path: str) -> Suite:
    """Loads the configuration and the prompts. Their case files are found, but not yet read."""
    reader = Reader(files)
    config = read_config(config_path, reader)
    by_prompt: dict[str, list[Version]] = {}
    for version in read_versions(config.prompts, reader):
        by_prompt.setdefault(version.prompt, []).append(version)
    for section in config.sections:
        declared = extension_table.load(section.read_versions)(config, by_prompt, reader)
        by_prompt |= {each.prompt: [each] for each in declared}
    idle = [each for versions in by_prompt.values() for each in _not_chosen(versions, config)]
    left_to_code = tuple(idle) if "used" in map(str.lower, config.active) else ()
    inactive = {each.path for each in idle} - callers(files, config, left_to_code).keys()
    prompts = {
        name: Prompt(
            name, tuple(replace(e, active=e.active or e.path not in inactive) for e in own)
        )
        for name, own in by_prompt.items()
    }
    _check_active_names(config, prompts, reader)
    case_files = find_case_files(config, prompts, reader) if prompts else []
    return Suite(config, prompts, tuple(case_files), reader, left_to_code)


def load_cases(suite: Suite, known: Mapping[str, Sequence[Case]] | None = None) -> Suite:
    """Returns the suite with its cases. `known` has, by path, those that need no parsing again."""
    reader = suite.reader
    cases: dict[str, list[Case]] = {name: [] for name in suite.prompts}
    damaged, foreign, unparsed = set(), [], []
    for path, owner, category in suite.case_files:
        faults_before = len(reader.faults)
        try:
            if known and path in known:
                cases[owner] += known[path]
            else:
                cases[owner] += read_cases(path, category, suite.variables(owner), reader)
        except NotCases:
            foreign.append(path)
            damaged.add(owner)
        except Invalid as error:
            unparsed.append(error.fault)
            damaged.add(owner)
        if reader.failed_since(faults_before):
            damaged.add(owner)
        if sum(map(len, cases.values())) > limits.CASES:
            reader.faults.append(too_many_cases(Source(path).start).fault)
            cases, damaged = {name: [] for name in cases}, set(cases)
            break
    _report_unread(foreign, unparsed, reader)
    for key, names in suite.config.declared.items():
        if row := extension_table.SECTIONS[key].check_cases:
            for name in filter(names.__contains__, cases):
                extension_table.load(row)(names[name], cases[name], reader)
    prompts = {
        name: prompt._replace(cases=tuple(cases[name]), damaged=name in damaged)
        for name, prompt in suite.prompts.items()
    }
    reader.faults += (fault for prompt in prompts.values() for fault in _unknown_versions(prompt))
    return replace(suite, prompts=prompts)


def load_suite(files: Files, config_path: str) -> Suite:
    return load_cases(load_prompts(files, config_path))


def _report_unread(foreign: list[str], unparsed: list[Fault], reader: Reader) -> None:
    many_foreign = len(foreign) > 2
    for fault in unparsed:
        # Among other programs' fixtures, a broken file with no sign of a case is one of theirs.
        source = reader.sources.get(fault.place.file)
        if many_foreign and not (source and "checks" in source.text):
            foreign.append(fault.place.file)
        else:
            reader.faults.append(fault)
    if foreign:
        reader.refuse(
            "unknown-key",
            (reader.sources.get(foreign[0]) or Source(foreign[0])).start,
            f"no cases in {plural(len(foreign), 'file')}: {some(foreign, 3)}",
            "A case has `input` or `vars`, and `checks`. If these are other data, set `fixtures` "
            "in promptreg.yaml to the folder or glob of your cases, or move them under files/.",
        )


def _unknown_versions(prompt: Prompt) -> Iterator[Fault]:
    """Reports a name under `versions` that the prompt lacks, as such a case may never run."""
    known = [each.name for each in prompt.versions if each.name]
    remedy = f"Choose from {some(known, 10)}, or delete the case with its version."
    remedy = remedy if known else "Remove `versions`. Only a prompt folder has versions."
    for case in prompt.cases:
        for name in (name for name in case.versions if name not in known):
            place, message = case.place.child("versions"), f"there is no version `{name}`"
            yield Fault("missing-file", place, message, remedy, case=case.id)


def _not_chosen(versions: list[Version], config: Config) -> Iterator[Version]:
    """Yields the versions of one prompt that the configuration alone does not make active."""
    for version in versions:
        latest = {"used", "latest", f"{version.prompt}/latest"} if version is versions[-1] else ()
        if not version.active and not any(
            name.lower() in {"all", *latest} or name in latest or version.is_named(name)
            for name in config.active
        ):
            yield version


def _check_active_names(config: Config, prompts: dict[str, Prompt], reader: Reader) -> None:
    versions = [version for prompt in prompts.values() for version in prompt.versions]
    known = [*_KEYWORDS, *(version.address for version in versions)]
    known += [f"{name}/latest" for name in prompts if name != DEFAULT_PROMPT]
    for number, name in enumerate(config.active):
        is_keyword = name.lower() in _KEYWORDS
        if is_keyword or name in known or any(version.is_named(name) for version in versions):
            continue
        remedy = did_you_mean(name, known, f"Choose from {some(known, 10)}.")
        place = config.place.child("active", number)
        reader.refuse("missing-file", place, f"there is no version `{name}`", remedy)

"""Lets a commit leave unread the case files that it cannot affect.

For each case file that linted without error, the index holds the few facts that a run needs of
it. An entry counts only while promptreg's own code, the configuration, the prompts, the file and
all that it refers to have the same content, in both the target and the base.
"""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from promptreg import limits
from promptreg.checks.case import Case
from promptreg.disk import read_if_present, write_file
from promptreg.extensions.apps.app import App
from promptreg.prompts.version import Version
from promptreg.snapshot.snapshot import Snapshot
from promptreg.suite.loading import Suite, load_cases, load_prompts
from promptreg.version import installation_stamp

_KEY_START = 8


class _Summary(NamedTuple):
    content_ids: dict[str, str]
    case_ids: list[str]
    runs: int
    guards: int
    expecting: int
    # The start of each request's key. A case can use a reply that was recorded for another.
    keys: list[str]


def prompts_fingerprint(snapshot: Snapshot, suite: Suite) -> str:
    """Of a suite whose cases have not been read yet."""
    files = [(path, snapshot.content_id(path)) for path in sorted(suite.reader.sources)]
    versions = [(each.path, isinstance(each, App) and each.content) for each in suite.versions]
    return hashlib.sha256(json.dumps([installation_stamp(), files, versions]).encode()).hexdigest()


class CaseIndex:
    def __init__(self, target: Snapshot, config_path: str) -> None:
        self._target = target
        self._config_path = config_path
        self._suite = load_prompts(target, config_path)
        self.fingerprint = prompts_fingerprint(target, self._suite)
        name = hashlib.sha256(os.fsencode(config_path)).hexdigest()[:16]
        self._file = target.repository.common_dir / f"promptreg-memo-{name}.json"
        self._unread: dict[str, _Summary] = {}

    def _stored(self) -> dict[str, _Summary]:
        try:
            checksum, _, content = self._file.read_bytes().partition(b"\n")
            if checksum != self._checksum(content):
                return {}
            return {path: _Summary(*fields) for path, fields in json.loads(content).items()}
        except OSError:
            return {}

    def _checksum(self, content: bytes) -> bytes:
        return hashlib.sha256(self.fingerprint.encode() + content).hexdigest().encode()

    def load_whole(self) -> Suite:
        return load_cases(self._suite)

    def load_changed(
        self, base: Snapshot, base_suite: Suite, rerecorded: set[str], keys: set[str]
    ) -> tuple[Suite, Suite] | None:
        """The target's and the base's suite without their settled files. None if all must be read.

        `base_suite` has the same fingerprint and no cases yet. `rerecorded` names the cases
        whose recorded replies have changed, and `keys` their requests.
        """
        target = self._target
        shared = {file.path for file in {*self._suite.case_files} & {*base_suite.case_files}}
        starts = {key[:_KEY_START] for key in keys}
        unread = {
            path: summary
            for path, summary in self._stored().items()
            if path in shared
            and rerecorded.isdisjoint(summary.case_ids)
            and starts.isdisjoint(summary.keys)
            and all(
                target.content_id(file) == content_id == base.content_id(file)
                for file, content_id in summary.content_ids.items()
            )
        }
        policies = map(self._suite.config.score_policy, self._suite.prompts)
        if not unread or any(each.has_floor for each in policies):
            return None
        suites = self._load_without(self._suite, unread), self._load_without(base_suite, unread)
        if _needs_unread_cases(*suites):
            self._suite = load_prompts(target, self._config_path)
            return None
        self._unread = unread
        return suites

    def _load_without(self, suite: Suite, unread: dict[str, _Summary]) -> Suite:
        suite = load_cases(suite, lambda path: path not in unread)
        for name, prompt in suite.prompts.items():
            summaries = _of_prompt(suite, name, unread)
            suite.prompts[name] = replace(
                prompt,
                unread=sum(summary.runs for summary in summaries),
                unread_guards=sum(summary.guards for summary in summaries),
                unread_expecting=sum(summary.expecting for summary in summaries),
                unread_ids=frozenset(each for summary in summaries for each in summary.case_ids),
            )
        return suite

    def save(self, suite: Suite, key_of: Callable[[Version, Case], str | None]) -> None:
        """Only after `suite` has linted without error."""
        by_file: dict[str, list[Case]] = {}
        keys: dict[str, list[str]] = {}
        for prompt in suite.prompts.values():
            active = [version for version in prompt.versions if version.active]
            for case in prompt.cases:
                by_file.setdefault(case.place.file, []).append(case)
                own = (key_of(version, case) or "" for version in active)
                keys.setdefault(case.place.file, []).extend(key[:_KEY_START] for key in own)
        summaries = dict(self._unread)
        for path, cases in by_file.items():
            files = suite.reader.with_references(path)
            summaries[path] = _Summary(
                {file: self._target.content_id(file) for file in files},
                [case.id for case in cases],
                sum(not case.skip for case in cases),
                sum(case.guards(suite.config.must_pass) for case in cases),
                sum(case.expected is not None for case in cases),
                keys[path],
            )
        content = json.dumps(summaries).encode()
        content = self._checksum(content) + b"\n" + content
        with suppress(OSError):
            if read_if_present(self._file) != content:
                write_file(self._file, content)


def _needs_unread_cases(target: Suite, base: Suite) -> bool:
    total = 0
    for name, prompt in target.prompts.items():
        unread_ids = prompt.unread_ids
        read_ids = {case.id for case in (*prompt.cases, *base.prompts[name].cases)}
        total += len(unread_ids) + len(prompt.cases)
        if unread_ids & read_ids or total > limits.CASES:
            return True
    return False


def _of_prompt(suite: Suite, prompt: str, unread: dict[str, _Summary]) -> list[_Summary]:
    return [
        unread[file.path]
        for file in suite.case_files
        if file.prompt == prompt and file.path in unread
    ]

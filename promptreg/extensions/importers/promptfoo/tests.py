"""promptfoo's tests as cases."""

import json
import re
from collections.abc import Iterator
from typing import Any

from promptreg.checks.case import SEVERITIES
from promptreg.extensions.importers.promptfoo import keys
from promptreg.extensions.importers.promptfoo.assertions import to_checks
from promptreg.extensions.importers.promptfoo.sources import NoEqual, Sources, listed, mapping
from promptreg.extensions.importers.promptfoo.tables import read_table
from promptreg.extensions.importers.promptfoo.variables import combinations, js_text
from promptreg.parsing.field_types import Json
from promptreg.parsing.reader import extension

# Not `provider` or `config`, which may hold a key.
_WORTH_KEEPING = ("type", "value", "threshold", "weight", "transform", "$ref")


def all_tests(config: Json, sources: Sources) -> Iterator[Json]:
    """Yields the configuration's tests, with those of its scenarios.

    `defaultTest` alone is a test only where none was written, not where none could be read.
    """
    options = config.get("commandLineOptions")
    is_elsewhere = config.keys() & {"redteam", "extensions", "$ref"} or (
        isinstance(options, dict) and options.keys() & {"tests", "vars"}
    )
    if not (config.get("tests") or is_elsewhere) and config.get("scenarios") is None:
        yield {}
    yield from _read_tests(config.get("tests"), sources)
    for scenario in _read_tests(config.get("scenarios"), sources, "scenarios"):
        if "config" not in scenario:
            sources.leave_out("scenarios", "a scenario with no `config`")
        written = scenario.get("tests")
        tests = [{}] if written is None else list(_read_tests(written, sources, "scenarios"))
        for shared in _read_tests(scenario.get("config"), sources, "scenarios"):
            for test in tests:
                try:
                    yield _layered(shared, test, sources)
                except NoEqual as what:
                    sources.leave_out("scenarios", what)


def _layered(below: Json, test: Json, sources: Sources) -> Json:
    merged = below | test
    for name in ("vars", "options", "metadata"):
        layers = (sources.inlined(each.get(name)) for each in (below, test))
        merged[name] = {
            key: value for layer in layers for key, value in mapping(layer, f"`{name}`").items()
        }
    merged["assert"] = listed(below.get("assert")) + listed(test.get("assert"))
    return merged


def _read_tests(written: Any, sources: Sources, where: str = "tests") -> Iterator[Json]:
    for item in listed(written):
        try:
            if not isinstance(item, str):
                if "path" in mapping(item, "a test"):
                    raise NoEqual("a test generator")
                yield item or {}
                continue
            for path in sources.paths(item):
                if extension(path) == ".csv":
                    yield from read_table(path, sources.text(path))
                else:
                    yield from (
                        mapping(test, f"a test in {path}") for test in listed(sources.data(path))
                    )
        except NoEqual as what:
            sources.leave_out(where, what)


class CaseMaker:
    def __init__(
        self,
        defaults: Json,
        placeholders: set[str],
        sources: Sources,
        *,
        as_text: bool,
        parsed: bool,
    ) -> None:
        """Takes what all the cases share.

        With `as_text`, the templates print each variable, so it is stored as it would print.
        """
        self._defaults, self._placeholders, self._sources = defaults, placeholders, sources
        self._as_text, self._parsed = as_text, parsed
        # Each id that is taken, with the last number that was put after it.
        self._ids: dict[str, int] = {}

    def cases(self, test: Json, number: int) -> Iterator[Json]:
        words = re.findall(r"\w+", js_text(test.get("name") or test.get("description")).lower())
        own_id = "-".join(js_text(test.get("id")).split())
        stem = own_id or "-".join(words)[:50].rstrip("-") or f"test-{number}"
        try:
            merged = _layered(self._defaults, test, self._sources)
            expand = not merged["options"].get("disableVarExpansion")
            variable_sets = combinations(merged["vars"], self._sources, expand=expand)
        except NoEqual as what:
            case: Json = {"id": self._unique(stem)}
            if lost := [_as_written(each) for each in listed(test.get("assert"))]:
                case["not_converted"] = lost
            yield self._skipped(case, [what])
            return
        for index, variables in enumerate(variable_sets, 1):
            name = self._unique(f"{stem}-{index}" if len(variable_sets) > 1 else stem)
            yield self._case(name, merged, variables)

    def _unique(self, stem: str) -> str:
        name = stem
        while name in self._ids:
            self._ids[stem] += 1
            name = f"{stem}-{self._ids[stem]}"
        self._ids[name] = 1
        return name

    def _skipped(self, case: Json, reasons: list[NoEqual]) -> Json:
        for what in reasons:
            self._sources.leave_out(case["id"], what)
        why = "; ".join(dict.fromkeys(map(str, reasons)))
        return case | {"skip": f"Not converted: {why}" if why else "It has no assertion"}

    def _case(self, name: str, test: Json, variables: Json) -> Json:
        case = {"id": name, **_labels(test), "vars": self._variables(variables)}
        if unused := [key for key in variables if key not in self._placeholders]:
            case["unused_vars"] = unused
        checks, missed = [], []
        for assertion in _flattened(test["assert"], self._sources):
            try:
                written = mapping(assertion, "an assertion")
                checks += to_checks(written, variables, self._sources, parsed=self._parsed)
            except NoEqual as what:
                missed.append((assertion, what))
        case["checks"] = checks
        if missed:
            case["not_converted"] = [_as_written(assertion) for assertion, _ in missed]
        reasons = [what for _, what in missed]
        # These change the request, the reply or what a pass is, so no check would mean the same.
        others = keys.TEST.lost(test, self._sources)
        others += keys.TEST_OPTIONS.lost(test["options"], self._sources)
        cannot_fail = all(check.get("soft") for check in checks)
        if others or not checks or (missed and cannot_fail):
            reasons += (NoEqual(f"a test with `{key}`") for key in others)
            return self._skipped(case, reasons)
        for reason in reasons:
            self._sources.leave_out(name, reason)
        return case

    def _variables(self, variables: Json) -> Json:
        # Nunjucks prints nothing for a name that has no value.
        kept = dict.fromkeys(sorted(self._placeholders), "") | variables
        for key, value in kept.items():
            if isinstance(value, dict) and value.keys() == {"file"}:
                kept[key] = json.dumps(value)  # a case would read that file
            elif self._as_text and key in self._placeholders and not isinstance(value, dict):
                kept[key] = js_text(value)
        return kept


def _flattened(assertions: list[Any], sources: Sources) -> Iterator[Any]:
    for assertion in assertions:
        is_set = isinstance(assertion, dict) and assertion.keys() >= {"type", "assert"}
        if is_set and not keys.ASSERTION_SET.lost(assertion, sources):
            yield from _flattened(listed(assertion["assert"]), sources)
        else:
            yield assertion


def _as_written(assertion: Any) -> Any:
    if not isinstance(assertion, dict):
        return assertion
    kept = {key: assertion[key] for key in _WORTH_KEEPING if assertion.get(key) is not None}
    inside = [_as_written(each) for each in listed(assertion.get("assert"))]
    return kept | ({"assert": inside} if inside else {})


def _labels(test: Json) -> Json:
    metadata = dict(test["metadata"])
    labels: Json = {"rationale": js_text(test.get("description"))}
    if js_text(metadata.get("severity")).lower() in SEVERITIES:
        labels["severity"] = metadata.pop("severity").lower()
    labels["category"] = js_text(metadata.pop("category", None))
    tags = [js_text(tag) for tag in listed(metadata.pop("tags", None))]
    labels["tags"] = tags + [f"{key}={js_text(value)}" for key, value in metadata.items()]
    return {name: value for name, value in labels.items() if value}

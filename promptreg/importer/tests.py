"""promptfoo's tests as cases."""

import re
from collections.abc import Iterator
from typing import Any

from promptreg.checks.case import SEVERITIES
from promptreg.importer.assertions import to_check
from promptreg.importer.sources import NoEqual, Sources, listed, mapping
from promptreg.importer.tables import read_table
from promptreg.importer.variables import combinations, js_text
from promptreg.parsing.field_types import Json
from promptreg.parsing.reader import extension

_UNDERSTOOD = {"description", "vars", "assert", "metadata", "options"}
_HARMLESS_OPTIONS = {"provider", "disableVarExpansion", "runSerially"}


def read_tests(written: Any, sources: Sources) -> Iterator[Json]:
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
            sources.leave_out("tests", what)


class CaseMaker:
    def __init__(
        self, defaults: Json, placeholders: set[str], sources: Sources, *, as_text: bool
    ) -> None:
        """With `as_text`, the templates print each variable, so it is stored as it would print."""
        self._defaults, self._placeholders, self._sources = defaults, placeholders, sources
        self._as_text = as_text
        self._ids: set[str] = set()

    def cases(self, test: Json, number: int) -> Iterator[Json]:
        words = re.findall(r"\w+", js_text(test.get("description")).lower())
        stem = "-".join(words)[:50].rstrip("-") or f"test-{number}"
        try:
            merged = self._with_defaults(test)
            expand = not merged["options"].get("disableVarExpansion")
            variable_sets = combinations(merged["vars"], self._sources, expand=expand)
        except NoEqual as what:
            yield self._skipped({"id": self._unique(stem)}, [what])
            return
        for index, variables in enumerate(variable_sets, 1):
            name = self._unique(f"{stem}-{index}" if len(variable_sets) > 1 else stem)
            yield self._case(name, merged, variables)

    def _unique(self, stem: str) -> str:
        name, count = stem, 1
        while name in self._ids:
            count += 1
            name = f"{stem}-{count}"
        self._ids.add(name)
        return name

    def _with_defaults(self, test: Json) -> Json:
        merged = self._defaults | test
        for name in ("vars", "options", "metadata"):
            layers = (self._sources.inlined(each.get(name)) for each in (self._defaults, test))
            merged[name] = {
                key: value for layer in layers for key, value in mapping(layer, f"`{name}`").items()
            }
        merged["assert"] = listed(self._defaults.get("assert")) + listed(test.get("assert"))
        return merged

    def _skipped(self, case: Json, reasons: list[NoEqual]) -> Json:
        for what in reasons:
            self._sources.leave_out(case["id"], what)
        why = "; ".join(dict.fromkeys(map(str, reasons)))
        return case | {"skip": f"Not converted: {why}" if why else "It has no assertion"}

    def _case(self, name: str, test: Json, variables: Json) -> Json:
        case = {"id": name, **_labels(test)}
        # Nunjucks prints nothing for a name that has no value.
        supplied = {key: variables.get(key, "") for key in sorted(self._placeholders)}
        printed = {
            key: value if isinstance(value, dict) else js_text(value)
            for key, value in supplied.items()
        }
        case["vars"] = printed if self._as_text else supplied
        checks, missed = [], []
        for assertion in _flattened(test["assert"]):
            try:
                checks.append(
                    to_check(mapping(assertion, "an assertion"), variables, self._sources)
                )
            except NoEqual as what:
                missed.append(what)
        case["checks"] = checks
        # These change the request, the reply or what a pass is, so no check would mean the same.
        others = [*(test.keys() - _UNDERSTOOD), *(test["options"].keys() - _HARMLESS_OPTIONS)]
        if others or not checks:
            return self._skipped(
                case, [*missed, *(NoEqual(f"a test with `{key}`") for key in sorted(others))]
            )
        for reason in missed:
            self._sources.leave_out(name, reason)
        return case


def _flattened(assertions: list[Any]) -> Iterator[Any]:
    for assertion in assertions:
        is_plain_set = isinstance(assertion, dict) and assertion.keys() - {"metric"} == {
            "type",
            "assert",
        }
        yield from _flattened(listed(assertion["assert"])) if is_plain_set else [assertion]


def _labels(test: Json) -> Json:
    metadata = dict(test["metadata"])
    labels: Json = {"rationale": js_text(test.get("description"))}
    if js_text(metadata.get("severity")).lower() in SEVERITIES:
        labels["severity"] = metadata.pop("severity").lower()
    labels["category"] = js_text(metadata.pop("category", None))
    tags = [js_text(tag) for tag in listed(metadata.pop("tags", None))]
    labels["tags"] = tags + [f"{key}={js_text(value)}" for key, value in metadata.items()]
    return {name: value for name, value in labels.items() if value}

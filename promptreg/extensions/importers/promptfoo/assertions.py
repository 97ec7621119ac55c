"""promptfoo's assertions as checks with the same meaning."""

import csv
import re
from collections.abc import Callable
from typing import Any

from promptreg.checks.placeholders import escape
from promptreg.extensions.importers.promptfoo import keys
from promptreg.extensions.importers.promptfoo.js_regex import to_python
from promptreg.extensions.importers.promptfoo.sources import NoEqual, Sources, mapping
from promptreg.extensions.importers.promptfoo.variables import js_text, render
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Invalid
from promptreg.parsing.scalars import parse_number, to_data
from promptreg.parsing.yaml_reader import read_yaml

_EXACT = {"case_sensitive": True}
_LIMITS = ("latency", "cost")
_SIMILARITY = 0.75


def _contains(kind: str, value: Any, negated: bool) -> Json:
    several = kind.endswith(("-any", "-all"))
    if several and isinstance(value, str):
        value = [
            item.strip()
            for item in next(csv.reader([value.replace("\n", " ")], skipinitialspace=True), [])
        ]
    texts = (
        [js_text(item) for item in value]
        if several and isinstance(value, list)
        else [js_text(value)]
    )
    if not texts or "" in texts:
        raise NoEqual(f"`{kind}` with an empty value")
    folded = kind.startswith("i")
    if negated and kind.endswith("-all"):
        lookaheads = "".join(f"(?=.*{re.escape(text)})" for text in texts)
        return {"not_regex": f"(?s{'i' * folded})\\A{lookaheads}"}
    name = "not_contains" if negated else "contains_any" if kind.endswith("-any") else "contains"
    literal = [escape(text) for text in texts]
    return {name: literal if several else literal[0], **({} if folded else _EXACT)}


def _equals(kind: str, value: Any, negated: bool) -> Json:
    if isinstance(value, dict | list):
        # As a schema, since that compares JSON values and nothing else.
        if negated:
            raise NoEqual("`not-equals` with a JSON value")
        return {"schema": {"const": value}}
    if negated:
        return {"not_regex": rf"\A{re.escape(js_text(value))}\Z"}
    return {"equals": escape(js_text(value)), **_EXACT, "trim": False}


def _starts_with(kind: str, value: Any, negated: bool) -> Json:
    if negated:
        return {"not_regex": rf"\A{re.escape(js_text(value))}"}
    return {"starts_with": escape(js_text(value)), **_EXACT, "trim": False}


def _regex(kind: str, value: Any, negated: bool) -> Json:
    return {"not_regex" if negated else "regex": to_python(js_text(value))}


def _is_json(kind: str, value: Any, negated: bool) -> Json:
    if not value:  # promptfoo takes `false` for no schema too
        return {"json": not negated}
    if negated:
        raise NoEqual("`not-is-json` with a schema")
    try:
        schema = to_data(*read_yaml("", value), typed=True) if isinstance(value, str) else value
    except Invalid as error:
        raise NoEqual(f"the schema of `is-json`: {error}") from None
    if schema is True:
        return {"json": True}
    return {"schema": schema is not False and mapping(schema, "the schema of `is-json`")}


def _word_count(kind: str, value: Any, negated: bool) -> Json:
    exactly = parse_number(js_text(value))
    written = (
        {"min": exactly, "max": exactly} if exactly is not None else mapping(value, "`word-count`")
    )
    bounds = {name: written[name] for name in ("min", "max") if type(written.get(name)) is int}
    if not bounds or (negated and len(bounds) == 2):
        raise NoEqual(f"`{'not-' * negated}word-count` with these bounds")
    if negated:
        bounds = {"min": bounds["max"] + 1} if "max" in bounds else {"max": bounds["min"] - 1}
    return {"length": {**bounds, "unit": "words"}}


def _graded(kind: str, value: Any, negated: bool) -> Json:
    if negated or not isinstance(value, str):
        raise NoEqual(f"`not-{kind}`" if negated else f"`{kind}` with a value that is not text")
    return {"rubric" if kind == "llm-rubric" else "similar": escape(value.strip())}


CONVERTERS: dict[str, Callable[[str, Any, bool], Json]] = {
    **{f"{i}contains{scope}": _contains for i in ("", "i") for scope in ("", "-any", "-all")},
    "equals": _equals,
    "starts-with": _starts_with,
    "regex": _regex,
    "is-json": _is_json,
    "word-count": _word_count,
    "llm-rubric": _graded,
    "similar": _graded,
}


def to_checks(assertion: Json, variables: Json, sources: Sources, *, parsed: bool) -> list[Json]:
    """Converts one assertion to checks.

    With `parsed`, promptfoo reads the reply as JSON before an assertion's code sees it.
    """
    written = str(assertion.get("type"))
    kind = written.removeprefix("not-")
    if "type" not in assertion:
        raise NoEqual(f"an assertion with {'`$ref`' if '$ref' in assertion else 'no `type`'}")
    if kind not in (*CONVERTERS, "javascript") and written not in _LIMITS:
        raise NoEqual(f"the assertion `{written}`")
    if options := keys.ASSERTION.lost(assertion, sources):
        raise NoEqual(f"`{written}` with `{options[0]}`")
    threshold = parse_number(js_text(assertion.get("threshold")))
    if kind in _LIMITS:
        if threshold is None or threshold < 0:
            raise NoEqual(f"`{kind}` with no threshold")
        sources.note(f"`{kind}` now only warns, and only on a live call.")
        return [{kind: {"max": threshold}, "soft": True}]
    value = _value(assertion, variables, sources)
    if kind == "javascript":
        checks = _from_code(js_text(value), variables, threshold, kind != written, parsed)
    else:
        checks = [CONVERTERS[kind](kind, value, kind != written)]
    if kind == "similar":
        checks[0]["min"] = _SIMILARITY if threshold is None else threshold
    elif kind == "llm-rubric" and threshold and threshold > 0.75:
        checks[0]["min"] = 5  # their 0 to 1 is our 1 to 5, and a pass is needed as well
    return [check | ({"soft": True} if assertion.get("weight") == 0 else {}) for check in checks]


def _value(assertion: Json, variables: Json, sources: Sources) -> Any:
    kind = assertion["type"].removeprefix("not-")
    value = sources.inlined(assertion.get("value"))
    if value in (None, "") and kind != "is-json":
        raise NoEqual(f"`{assertion['type']}` with no value")
    if isinstance(value, list) and kind != "equals":
        return [_filled(sources.inlined(item), variables) for item in value]
    return _filled(value, variables) if value == assertion.get("value") else value


def _from_code(
    code: str, variables: Json, threshold: float | None, inverse: bool, parsed: bool
) -> list[Json]:
    from promptreg.extensions.importers.promptfoo.javascript import assertion

    try:
        return assertion.to_checks(
            code, variables, threshold=threshold, inverse=inverse, parsed=parsed
        )
    except NoEqual as what:
        raise NoEqual(f"`javascript` with {what}") from None


def _filled(value: Any, variables: Json) -> Any:
    return render(value, variables) if isinstance(value, str) else value

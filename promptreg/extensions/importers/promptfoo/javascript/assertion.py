"""A `javascript` assertion as checks with the same verdict. The code is parsed, and never run."""

import re
from itertools import groupby

from promptreg.extensions.importers.promptfoo.javascript import facts
from promptreg.extensions.importers.promptfoo.javascript import values as v
from promptreg.extensions.importers.promptfoo.javascript.comparisons import compare, either_way
from promptreg.extensions.importers.promptfoo.javascript.hazards import Hazards
from promptreg.extensions.importers.promptfoo.javascript.logic import (
    Clause,
    Condition,
    Literal,
    all_of,
    any_of,
    clauses,
    negated,
)
from promptreg.extensions.importers.promptfoo.javascript.statements import Statements
from promptreg.extensions.importers.promptfoo.javascript.syntax import children, part
from promptreg.extensions.importers.promptfoo.sources import NoEqual
from promptreg.extensions.sources.javascript import Node, parse
from promptreg.parsing.field_types import Json

_SEVERAL = {"contains": "contains_any", "equals": "one_of"}


def to_checks(
    code: str,
    variables: Json,
    *,
    threshold: float | None = None,
    inverse: bool = False,
    parsed: bool = False,
) -> list[Json]:
    """Converts the code to checks. With `parsed`, promptfoo gives it the reply read as JSON."""
    hazards = Hazards()
    output = v.Parsed() if parsed else v.JsText()
    scope: dict[str, v.Value | None] = {"output": output, "context": v.Known({"vars": variables})}
    try:
        result, runs = hazards.attempt(lambda: Statements(hazards).returned(_body(code), scope))
        # A throw fails the assertion, even an inverted one.
        passes = either_way(result, lambda each: _passes(each, threshold, inverse))
        found = clauses(all_of(runs, passes))
    except RecursionError:
        raise NoEqual("too many steps") from None
    if not found or () in found:
        raise NoEqual(f"a result that {'no' if found else 'every'} reply passes")
    if not any(all(each.holds and _reads_json(each) for each in clause) for clause in found):
        found = list(map(_open_to_other_text, found))
    return list(map(_check, found))


def _reads_json(literal: Literal) -> bool:
    return facts.IS_JSON.key in (literal.fact.key, *literal.fact.entails)


def _open_to_other_text(clause: Clause) -> Clause:
    """Says outright that a reply which is no JSON passes, since it fails `none_of`."""
    not_json = Literal(facts.IS_JSON, False)
    denies = any(not each.holds and _reads_json(each) for each in clause)
    return (not_json, *clause) if denies and not_json not in clause else clause


def _statements(body: str) -> list[Node]:
    tree = parse(f"function assertion() {{\n{body}\n}}", jsx=False)
    if tree.has_error or len(children(tree)) != 1:
        raise NoEqual("a syntax error")
    return children(part(children(tree)[0], "body"))


def _body(code: str) -> list[Node]:
    """Parses code as promptfoo does, which adds `return` to a single line, after declarations."""
    if "\n" in code.rstrip():
        return _statements(code)
    line, start = code.strip().rstrip(";"), 0
    if re.match(r"(const|let|var)\s", line):
        statements = _statements(line)
        start = statements[-1].start_byte - statements[0].start_byte
    written = line.encode(errors="replace")
    return _statements((written[:start] + b"return " + written[start:]).decode())


def _passes(result: v.Value, threshold: float | None, inverse: bool) -> Condition:
    bound = (">", v.Known(0)) if threshold is None else (">=", v.Known(threshold))
    match result:
        case v.Boolean(holds):
            return negated(holds) if inverse else holds
        case v.JsRecord(entries):
            _require_whole(entries)
            return either_way(entries["pass"], lambda each: _is_exactly(each, not inverse))
        case v.Falsy() if not inverse and (threshold is None or threshold > 0):
            return False
        case v.JsField(path) if path and not inverse:
            is_score = all_of(facts.has_type(path, "number"), compare(bound[0], result, bound[1]))
            return any_of(facts.field_equals(path, True), is_score)
        case _ if _is_score(result):
            enough = compare(bound[0], result, bound[1])
            return negated(enough) if inverse else enough
    raise NoEqual("a result that is not always a boolean or a score")


def _is_exactly(value: v.Value, wanted: bool) -> Condition:
    """Returns when the value is that very boolean, as promptfoo fails any other type of `pass`."""
    if isinstance(value, v.Falsy) and wanted:
        return False
    return compare("===", value, v.Boolean(wanted))


def _is_score(value: v.Value) -> bool:
    return v.is_number(value) or isinstance(value, v.Count | v.Score)


def _is_text(value: v.Value) -> bool:
    known = isinstance(value, v.Known) and isinstance(value.value, str)
    return known or isinstance(value, v.JsText | v.Prose)


def _require_whole(entries: dict[str, v.Value]) -> None:
    if not (
        entries.keys() == {"pass", "score", "reason"}
        and either_way(entries["score"], _is_score) is True
        and either_way(entries["reason"], _is_text) is True
    ):
        raise NoEqual("a result other than a `pass`, a number as `score` and a text as `reason`")


def _check(clause: Clause) -> Json:
    checks = []
    for (kind, _), group in groupby([*_absences(clause), *map(_written, clause)], _merges_with):
        first, *others = group
        if kind and others:
            values = [each[kind] for each in (first, *others)]
            first = {
                _SEVERAL[kind] if name == kind else name: values if name == kind else value
                for name, value in first.items()
            }
        checks += [first] if kind else [first, *others]
    return {"any_of": checks} if checks[1:] else checks[0]


def _absences(clause: Clause) -> list[Json]:
    """Says outright that a reply which lacks the field passes, since it fails `none_of`."""
    denied = [dict(each.fact.check) for each in clause if not each.holds]
    paths = dict.fromkeys(each["at"] for each in denied if "at" in each)
    return [
        {"at": path, "count": {"max": 0}}
        for path in paths
        if {"at": path, "count": {"min": 1, "max": 1}} not in denied
    ]


def _written(literal: Literal) -> Json:
    check = dict(literal.fact.check)
    return check if literal.holds else dict(literal.fact.opposite or {"none_of": [check]})


def _merges_with(check: Json) -> tuple[str, Json]:
    kind = next((name for name in _SEVERAL if name in check), "")
    return kind, {name: value for name, value in check.items() if name != kind}

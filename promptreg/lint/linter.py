"""Runs the table of rules, and turns their faults into findings."""

from collections.abc import Callable, Iterable, Iterator

from promptreg import extension_table
from promptreg.frozen import frozen
from promptreg.lint import (
    case_rules,
    file_rules,
    model_rules,
    request_rules,
    secrets,
    setting_rules,
    variable_rules,
)
from promptreg.lint.case_rules import unknown_policy_names
from promptreg.lint.contradictions import contradictory_checks
from promptreg.lint.excerpts import Excerpts
from promptreg.lint.expected_numbers import expected_number
from promptreg.lint.misread_checks import misread_checks, yaml_slips
from promptreg.lint.pattern_rules import check_pattern
from promptreg.lint.rubric_rule import rubric_context
from promptreg.lint.schema_uses import schemas
from promptreg.parsing.findings import Fault, Level
from promptreg.parsing.reader import join
from promptreg.suite.fixtures import matches
from promptreg.suite.loading import Suite
from promptreg.wording import did_you_mean, some

Rule = Callable[[Suite], Iterable[Fault]]


def _while_loading(suite: Suite) -> Iterable[Fault]:
    return suite.faults


# Each rule's name, and the function that finds its faults. One function may serve several.
RULES: dict[str, Rule] = {
    "parse-error": _while_loading,
    "missing-variable": variable_rules.missing_variable,
    "unknown-key": _while_loading,
    "wrong-type": _while_loading,
    "parts-as-text": request_rules.parts_as_text,
    "missing-key": _while_loading,
    "misnamed-file": _while_loading,
    "source-unresolved": _while_loading,
    "source-dynamic": _while_loading,
    "unread-file": file_rules.unread_file,
    "name-clash": file_rules.name_clash,
    "empty-case-file": file_rules.empty_case_file,
    "front-matter": file_rules.front_matter,
    "schema-invalid": schemas,
    "schema-vacuous": schemas,
    "contradictory-checks": contradictory_checks,
    "input-unused": variable_rules.input_unused,
    "duplicate-id": case_rules.duplicate_id,
    "check-invalid": case_rules.each_check,
    "check-vacuous": case_rules.check_vacuous,
    "check-unfilled": misread_checks,
    "check-one-text": misread_checks,
    "check-stray-marks": misread_checks,
    "cut-by-comment": yaml_slips,
    "spreadsheet": _while_loading,
    "check-pattern": check_pattern,
    "check-path-impossible": schemas,
    "rubric-context": rubric_context,
    "expected-number": expected_number,
    "missing-file": _while_loading,
    "attachment-invalid": _while_loading,
    "conflict-marker": file_rules.conflict_marker,
    "secret": secrets.secret,
    "setting-range": setting_rules.setting_range,
    "tool-invalid": setting_rules.tool_invalid,
    "schema-unsatisfiable": schemas,
    "strict-schema": schemas,
    "json-mode-without-json": request_rules.json_mode_without_json,
    "placeholder-style": variable_rules.placeholder_style,
    "unused-variable": variable_rules.unused_variable,
    "schema-keyword-typo": schemas,
    "schema-format": schemas,
    "judge-missing": case_rules.judge_missing,
    "invisible-character": file_rules.invisible_character,
    "unguarded-prompt": case_rules.unguarded_prompt,
    "duplicate-request": case_rules.duplicate_request,
    "provider-unsupported": model_rules.provider_unsupported,
    "model-retired": model_rules.model_retired,
    "budget": request_rules.budget,
}
_EXTENDING = (name for row in extension_table.SECTIONS.values() for name, _ in row.lint_rules)
RULE_NAMES = dict.fromkeys((*RULES, *_EXTENDING)).keys()
# The same fault in more places than this is told once, with a count.
_MOST_PLACES_LISTED = 8


@frozen
class Finding:
    rule: str
    level: Level
    file: str
    line: int
    column: int
    message: str
    remedy: str
    source_line: str
    count: int = 1
    cases: tuple[str, ...] = ()


def lint(suite: Suite, other_faults: Iterable[Fault] = ()) -> list[Finding]:
    rows = (row for section in suite.config.sections for _, row in section.lint_rules)
    rules = dict.fromkeys((*RULES.values(), *map(extension_table.load, rows)))
    faults = [fault for rule in rules for fault in rule(suite)]
    faults += [*other_faults, *_unknown_rule_names(suite), *unknown_policy_names(suite)]
    alike: dict[tuple[str, ...], list[Fault]] = {}
    for fault in faults:
        if not _is_ignored(fault, suite):
            sameness = (fault.rule, fault.level, fault.message, fault.remedy)
            alike.setdefault(sameness, []).append(fault)
    excerpts = Excerpts(suite)
    findings = [
        _finding(group, excerpts) for faults in alike.values() for group in _by_place(faults)
    ]
    return sorted(findings, key=lambda f: (f.level, f.file, f.line, f.column, f.rule))


def _unknown_rule_names(suite: Suite) -> Iterator[Fault]:
    for number, entry in enumerate(suite.config.lint.get("ignore", ())):
        if entry["rule"] not in RULE_NAMES:
            place = suite.config.place.child("lint", "ignore", number)
            remedy = did_you_mean(entry["rule"], RULE_NAMES, "docs/rules.md lists the rules.")
            yield Fault("unknown-key", place, f"there is no rule `{entry['rule']}`", remedy)


def _is_ignored(fault: Fault, suite: Suite) -> bool:
    folder = suite.config.folder
    return not fault.stops_loading and any(
        "path" not in entry
        or any(matches(join(folder, pattern), fault.place.file) for pattern in entry["path"])
        for entry in suite.config.lint.get("ignore", ())
        if entry["rule"] == fault.rule
    )


def _by_place(faults: list[Fault]) -> Iterable[list[Fault]]:
    groups: dict[object, list[Fault]] = {}
    for fault in faults:
        groups.setdefault((fault.place.file, fault.place.position), []).append(fault)
        if len(groups) > _MOST_PLACES_LISTED and fault.case:
            return [faults]
    return groups.values()


def _finding(faults: list[Fault], excerpts: Excerpts) -> Finding:
    fault = faults[0]
    cases = tuple(dict.fromkeys(each.case for each in faults if each.case))
    message = fault.message
    if cases:
        message += (
            f" (case {cases[0]})" if len(cases) == 1 else f" ({len(cases)} cases: {some(cases, 3)})"
        )
    line, column = fault.place.position
    return Finding(
        fault.rule,
        fault.level,
        fault.place.file,
        line,
        column,
        secrets.redact(message),
        fault.remedy,
        excerpts.at(fault.place),
        max(len(cases), 1),
        cases,
    )

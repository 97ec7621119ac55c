"""Rules on cases and their checks that need no schema."""

from collections.abc import Iterator

from promptreg.checks.outcome import CheckError
from promptreg.checks.patterns import compile_pattern
from promptreg.lint.scope import active_pairs, checks_to_run, warning
from promptreg.parsing.findings import Fault, Place
from promptreg.replies.models import DEFAULT_MODEL
from promptreg.suite.case_format import Case
from promptreg.suite.check_format import JUDGED_KINDS, KINDS, Check
from promptreg.suite.loading import Suite

_BOUNDED = ("count", "length", "range", "bullets")


def duplicate_id(suite: Suite) -> Iterator[Fault]:
    for prompt in suite.prompts.values():
        seen: dict[str, Case] = {}
        for case in prompt.cases:
            first = seen.setdefault(case.id, case)
            if first is not case:
                message = f"the id `{case.id}` is already used at {first.place}"
                place = case.place.child("id")
                yield Fault("duplicate-id", place, message, "Rename one.", stops_loading=True)


def _patterns_of(check: Check) -> tuple[str, ...]:
    if check.kind == "count":
        return (check.value["regex"],) if "regex" in check.value else ()
    return check.value if check.kind in ("regex", "not_regex") else ()


def _counts_several_values(check: Check) -> bool:
    """Not a mere test of whether a field is there."""
    if check.kind != "count" or "regex" in check.value:
        return False
    low, high = check.value.get("min", 0), check.value.get("max", 0)
    return bool(max(low, high) > 1 or (high and not low))


def _invalid(check: Check) -> Iterator[tuple[Place, str, str]]:
    for pattern in _patterns_of(check):
        try:
            compile_pattern(pattern)
        except CheckError as error:
            yield check.value_place, str(error), "Use Python's syntax; escape ( [ { * + ? with \\."
        if "\b" in pattern:
            remedy = "For a word boundary write \\\\b in double quotes, or \\b in single quotes."
            yield check.value_place, "the pattern holds a backspace character", remedy
    if check.at is not None:
        from promptreg.checks.json_path import compile_path

        try:
            selects_one = compile_path(check.at).singular_query()
        except CheckError as error:
            yield check.place.child("at"), str(error), "Write a path such as $.items[0].name."
        else:
            if selects_one and _counts_several_values(check):
                message = f"{check.at} selects at most one value, even if that is a list"
                yield check.place.child("at"), message, f"Count its items with {check.at}[*]."
    if check.kind == "count" and check.at is None and "regex" not in check.value:
        yield check.value_place, "`count` has nothing to count", "Give it a `regex`, or add `at`."
    if check.kind == "same_as_base" and check.value == "count" and check.at is None:
        yield check.value_place, "there is nothing to count", "Add `at`."
    if check.kind in ("tool_call", "no_tool_call") and (check.at or check.section):
        yield check.place, "`at` and `section` read text, not tool calls", "Remove the option."
    if check.kind == "python":
        try:
            compile(check.value.code, check.value.path, "exec")
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            yield check.value_place, f"{check.value.path} does not compile: {error}", "Correct it."


def check_invalid(suite: Suite) -> Iterator[Fault]:
    for case, check in checks_to_run(suite):
        for place, message, remedy in _invalid(check):
            yield Fault("check-invalid", place, message, remedy, case=case.id)


def _why_vacuous(check: Check) -> str:
    value = check.value
    if check.kind in _BOUNDED:
        floor = value.get("min") is not None if check.kind == "range" else value.get("min")
        if not floor and "max" not in value:
            return "has no bound that a reply could cross"
    if value == () or (check.kind == "schema" and not value):
        return "is empty"
    if check.kind == "rubric" and check.min is not None and check.min <= 1 and not check.target:
        return "passes every score"
    if check.kind == "similar" and check.min is not None and check.min <= -1:
        return "passes every similarity"
    texts = _patterns_of(check)
    if KINDS[check.kind].literal and check.kind not in ("equals", "one_of", "tool_call"):
        texts = value if isinstance(value, tuple) else (value.strip() if check.trim else value,)
    return "has an empty text" if "" in texts else ""


def check_vacuous(suite: Suite) -> Iterator[Fault]:
    for case, check in checks_to_run(suite):
        if not case.damaged and (why := _why_vacuous(check)):
            message, remedy = f"`{check.kind}` {why}", "Say what you expect, or remove the check."
            yield Fault("check-vacuous", check.value_place, message, remedy, case=case.id)
    for version, cases in active_pairs(suite):
        for case in cases if version.schema is None else ():
            if not case.checks:
                remedy = "Add one, such as `checks: [{contains: text}]` or a `contains` column."
                yield Fault("check-vacuous", case.place, "no check", remedy, case=case.id)
            elif all(check.soft for check in case.checks):
                message = "every check is soft, so the case cannot fail"
                yield warning("check-vacuous", case.place, message, "Add a hard check.", case.id)


def judge_missing(suite: Suite) -> Iterator[Fault]:
    config = suite.config
    if any(fault.place.file == config.place.file for fault in suite.faults):
        return
    judge = f"judge: {{model: {DEFAULT_MODEL}}}"
    needs = dict.fromkeys(JUDGED_KINDS if config.judge is None else (), judge)
    if config.embeddings is None:
        needs["similar"] = "embeddings: {model: text-embedding-3-small}"
    first: dict[str, Place] = {}
    for case, check in checks_to_run(suite):
        if lines := needs.get(check.kind):
            place = first.setdefault(lines, check.value_place)
            message = f"no `{lines.partition(':')[0]}` model is configured for this check"
            remedy = f"Add a line such as `{lines}` to {config.place.file}."
            yield Fault("judge-missing", place, message, remedy, case=case.id)


def unguarded_prompt(suite: Suite) -> Iterator[Fault]:
    for name in dict.fromkeys(file.prompt for file in suite.case_files):
        versions = suite.prompts[name].versions
        if suite.loads and not any(version.active for version in versions):
            message = f"no version of `{name}` is active, so its cases never run"
            remedy = f"Add {versions[-1].address} to `active` in {suite.config.place.file}."
            yield warning("unguarded-prompt", versions[-1].place, message, remedy)
    must_pass = suite.config.must_pass
    for version, _ in active_pairs(suite):
        prompt = suite.prompts[version.prompt]
        if (
            prompt.damaged
            or prompt.has_unread_guard
            or any(c.guards(must_pass) for c in prompt.cases)
        ):
            continue
        remedy = "Add a case with `promptreg add`."
        if prompt.cases:
            remedy = "Give a case a severity in `must_pass`, and no `skip` or `known_failure`."
        yield warning(
            "unguarded-prompt", version.place, f"{version.path} has no must-pass case", remedy
        )


def duplicate_request(suite: Suite) -> Iterator[Fault]:
    for version, cases in active_pairs(suite):
        names = sorted(version.variables)
        alike: dict[str, list[Case]] = {}
        for case in cases if names else ():
            alike.setdefault(repr([*map(case.vars.get, names), case.history]), []).append(case)
        for group in (group for group in alike.values() if len(group) > 1):
            seen: dict[str, Case] = {}
            for case in group:
                demands = (sorted(map(repr, case.checks)), case.samples, case.min_pass)
                first = seen.setdefault(repr((demands, case.has("python") and case.vars)), case)
                if first.id != case.id:
                    message = f"the same request and checks as `{first.id}`"
                    remedy = "Remove one, or use `samples` to ask several times."
                    yield warning("duplicate-request", case.place, message, remedy, case.id)

"""The values that a case's failing checks must have for its present replies to pass."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from promptreg.checks import json_values
from promptreg.checks.case import EXPECTED_KEY, AnyCheck, Case, map_texts, texts_in
from promptreg.checks.expected import matches
from promptreg.checks.grading import WHOLE_REPLY, CheckResult
from promptreg.checks.kinds.text import is_equal
from promptreg.checks.outcome import CheckError, Mismatch
from promptreg.checks.placeholders import escape, placeholders
from promptreg.checks.select import select
from promptreg.extensions.diagnosis.editing.proof import CaseEdit
from promptreg.extensions.diagnosis.editing.refusal import Refusal
from promptreg.extensions.diagnosis.editing.splices import ValueChange
from promptreg.parsing.findings import Place
from promptreg.parsing.scalars import as_text
from promptreg.run.case_run import CaseRun
from promptreg.wording import quote

_BY_HAND = "Repair the prompt, or edit the check."


def edit_to_match(case: Case, runs: Sequence[CaseRun], document: Any) -> CaseEdit:
    """Works out the edit with which the case's present replies pass.

    `runs` holds the case's run on each version, of which one at least has failed. `document` is
    its file as it is written.
    """
    failures = [each for run in runs if run.outcome == "fail" for each in run.results("fail")]
    for failure in failures:
        _require_value(failure)
    failed = {id(failure.check) for failure in failures}
    changes: list[ValueChange] = []

    def matching(check: AnyCheck, turn: int) -> AnyCheck:
        if id(check) not in failed:
            return check
        _require_own(check, case)
        value = _agreed_value(check, runs, turn)
        for place, part in _differences(check.value_place, check.value, value):
            _require_no_placeholder(place, document)
            changes.append(ValueChange(place, map_texts(part, escape)))
        return replace(check, value=value)

    checks = tuple(matching(check, 0) for check in case.checks)
    then = tuple(
        replace(turn, checks=tuple(matching(check, number) for check in turn.checks))
        for number, turn in enumerate(case.then, 1)
    )
    return CaseEdit(case, changes, replace(case, checks=checks, then=then))


def _require_value(failure: CheckResult) -> None:
    reason = failure.outcome.reason
    if failure.kind == WHOLE_REPLY:
        why = f"the reply fails as a whole ({reason})"
        raise Refusal(why, "Repair the prompt or the model's settings.")
    if failure.kind == EXPECTED_KEY:
        why = f"`expected` fails ({reason}), and accuracy means nothing if replies overwrite it"
        raise Refusal(why, "Repair the prompt, or correct `expected` by hand.")
    if failure.kind != "equals" or (failure.check and failure.check.of == "request"):
        why = f"`{failure.kind}` fails ({reason}), and has no value that the reply could replace"
        raise Refusal(why, _BY_HAND if failure.check else "Repair the prompt, or edit the schema.")


def _require_own(check: AnyCheck, case: Case) -> None:
    own = [(*case.place.pointer, key) for key in ("checks", "then")]
    if check.place.pointer[: len(own[0])] not in own:
        raise Refusal(
            f"the `equals` at {check.place} is under `defaults`, so other cases share it",
            "Edit it by hand for all of them, or move it into each case.",
        )


def _require_no_placeholder(place: Place, document: Any) -> None:
    for step in place.pointer:
        document = document[step]
    for text in texts_in(document):
        for found in placeholders(text):
            raise Refusal(
                f"the value at {place} comes from the placeholder {{{{{found['path']}}}}}",
                f"Edit the variable `{found['name']}`, or write the value out in the check.",
            )


def _agreed_value(check: AnyCheck, runs: Sequence[CaseRun], turn: int) -> Any:
    by_version = [_value_in_run(check, run, turn) for run in runs]
    step = "Name one with --prompt, and take the others out of `active`."
    return _as_expected(check, _only(check, by_version, "the active versions disagree", step))


def _value_in_run(check: AnyCheck, run: CaseRun, turn: int) -> Any:
    reached = (sample.transcript.each_turn for sample in run.samples if sample.transcript)
    answers = [turns[turn].reply.answer for turns in reached if turn < len(turns)]
    step = "Make the prompt steadier, or use a looser check such as `one_of`."
    return _only(check, [_selected(check, each) for each in answers], "the samples disagree", step)


def _selected(check: AnyCheck, answer: str) -> Any:
    def where() -> str:  # finding the line takes another reading of the whole file
        return f"the `equals` at {check.place}"

    try:
        values = select(check, answer)
    except (Mismatch, CheckError) as error:
        raise Refusal(f"{where()} has nothing to read ({error})", _BY_HAND) from None
    if not values:
        raise Refusal(f"{check.at} selects nothing for {where()}", _BY_HAND)
    if check.at is None and not values[0].strip():
        raise Refusal(f"the reply has no text for {where()}", _BY_HAND)
    step = "Narrow `at` to one value, or edit the check."
    return _only(check, values, f"{check.at} selects different values", step)


def _only(check: AnyCheck, values: list[Any], trouble: str, step: str) -> Any:
    """Returns the first value, and refuses if the check can tell any other from it."""
    expected = _as_expected(check, values[0])
    for value in values[1:]:
        if not is_equal(check, expected, value):
            raise Refusal(f"{trouble}: {quote(values[0], 60)} and {quote(value, 60)}", step)
    return values[0]


def _as_expected(check: AnyCheck, found: Any) -> Any:
    """Converts a found value, so that a check of text keeps text, and one of JSON keeps JSON."""
    if not isinstance(found, str):
        return found
    if check.at is None and (check.fences or not isinstance(check.value, str)):
        with suppress(Mismatch, CheckError):
            parsed = json_values.parse(found, check.fences)
            value = as_text(parsed) if isinstance(check.value, str) else parsed
            if is_equal(check, value, found):
                return value
    return found.strip() if check.trim else found


def _differences(place: Place, old: Any, new: Any) -> Iterator[tuple[Place, Any]]:
    """Yields the smallest parts to replace, so the rest keeps its comments and placeholders."""
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from _differences(place.child(key), old[key], new[key])
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(place.child(number), *pair)
    elif not matches(old, new, case_sensitive=True):
        yield place, new

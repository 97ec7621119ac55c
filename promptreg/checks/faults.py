"""The lint findings that a kind can report of one of its checks."""

from collections.abc import Iterator

from promptreg.checks.case import AnyCheck, Check
from promptreg.parsing.findings import Fault


def invalid(check: AnyCheck, message: str, remedy: str) -> Fault:
    return Fault("check-invalid", check.value_place, message, remedy)


def vacuous(check: AnyCheck, why: str) -> Fault:
    remedy = "Say what you expect, or remove the check."
    return Fault("check-vacuous", check.value_place, f"`{check.kind}` {why}", remedy)


def contradictory(why: str, *checks: AnyCheck) -> Fault:
    return Fault(
        "contradictory-checks",
        checks[0].value_place,
        why,
        "No reply can satisfy this. Change or remove one side of it.",
        "warning" if any(check.soft for check in checks) else "error",
    )


def lint_text(check: Check[str]) -> Iterator[Fault]:
    if not (check.value.strip() if check.trim else check.value):
        yield vacuous(check, "has an empty text")


def lint_texts(check: Check[tuple[str, ...]]) -> Iterator[Fault]:
    if not all(check.value) or not check.value:
        yield vacuous(check, "has an empty text" if check.value else "is empty")

"""What the rules share: what they apply to, and how they warn."""

from collections.abc import Iterator

from promptreg.checks.case import Case
from promptreg.checks.check import AnyCheck
from promptreg.parsing.findings import Fault, Place
from promptreg.prompts.app import App
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import Version
from promptreg.suite.loading import Suite

# A message and its remedy.
Doubt = tuple[str, str]


def cases_to_run(suite: Suite) -> Iterator[Case]:
    return (case for prompt in suite.prompts.values() for case in prompt.cases if not case.skip)


def checks_to_run(suite: Suite) -> Iterator[tuple[Case, AnyCheck]]:
    """With those inside other checks."""
    return (
        (case, each)
        for case in cases_to_run(suite)
        for check in case.all_checks
        for each in (check.walk() if check.kind.is_group else (check,))
    )


def active_pairs(suite: Suite) -> Iterator[tuple[Version, list[Case]]]:
    """Each active version that loaded whole, with the cases that did."""
    for prompt in suite.prompts.values():
        cases = [case for case in prompt.cases if not case.skip and not case.damaged]
        for version in prompt.versions:
            if version.active and not version.damaged:
                yield version, cases


def active_prompts(suite: Suite) -> Iterator[tuple[Version, list[Case]]]:
    """Without the applications, whose requests only their code knows."""
    return (pair for pair in active_pairs(suite) if not isinstance(pair[0], App))


def all_templates(suite: Suite) -> Iterator[Template]:
    """Of every version, with those that are included."""
    return (template for version in suite.versions for template in version.texts.values())


def warning(rule: str, place: Place, message: str, remedy: str, case: str = "") -> Fault:
    return Fault(rule, place, message, remedy, "warning", case)

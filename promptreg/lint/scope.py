"""What the rules share: what they apply to, and how they warn."""

from collections.abc import Iterator
from typing import Any

from promptreg.checks.case import AnyCheck, Case
from promptreg.parsing.findings import Fault, Place, Pointer
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import PromptVersion, Version
from promptreg.suite.loading import Suite

# A message and its remedy.
Doubt = tuple[str, str]


def cases_to_run(suite: Suite) -> Iterator[Case]:
    return (case for prompt in suite.prompts.values() for case in prompt.cases if not case.skip)


def checks_to_run(suite: Suite) -> Iterator[tuple[Case, AnyCheck]]:
    """Yields each check that will run with its case, and also those inside other checks."""
    return (
        (case, each)
        for case in cases_to_run(suite)
        for check in case.all_checks
        for each in (check.walk() if check.kind.is_group else (check,))
    )


def with_sense(check: AnyCheck, negated: bool = False) -> Iterator[tuple[AnyCheck, bool]]:
    """Yields a check or its members, each with whether it passes when it finds nothing."""
    if check.kind.is_group:
        for member in check.members:
            yield from with_sense(member, negated != (check.kind.name == "none_of"))
    else:
        is_cap = check.kind.name == "count" and not check.value.get("min")
        yield check, negated != (is_cap or check.kind.name in ("not_contains", "not_regex"))


def misread(rule: str, check: AnyCheck, doubt: Doubt, case: Case, *, disarms: bool) -> Fault:
    """Reports a misread check: an error if it would pass unchecked, as else it fails visibly."""
    return Fault(rule, check.value_place, *doubt, "error" if disarms else "warning", case.id)


def active_pairs(suite: Suite) -> Iterator[tuple[Version, list[Case]]]:
    """Yields each active version that loaded whole, with the cases that did."""
    for prompt in suite.prompts.values():
        cases = [case for case in prompt.cases if not case.skip and not case.damaged]
        for version in prompt.versions:
            if version.active and not version.damaged:
                yield version, [case for case in cases if case.is_for(version.name)]


def active_prompts(suite: Suite) -> Iterator[tuple[PromptVersion, list[Case]]]:
    """Yields `active_pairs` less the applications, whose requests only their code knows."""
    return ((each.as_prompt, cases) for each, cases in active_pairs(suite) if each.as_prompt)


def all_templates(suite: Suite) -> Iterator[Template]:
    """Yields the templates of every version, with those that are included."""
    return (template for version in suite.prompt_versions for template in version.texts.values())


def definition(reference: str, root: Any) -> tuple[Any, Pointer]:
    """Returns the part that a `$ref` such as `#/$defs/Item` names, or None, and its pointer."""
    holder, _, name = reference.removeprefix("#/").partition("/")
    known = root.get(holder) if isinstance(root, dict) else None
    return (known.get(name) if isinstance(known, dict) else None), (holder, name)


def warning(rule: str, place: Place, message: str, remedy: str, case: str = "") -> Fault:
    return Fault(rule, place, message, remedy, "warning", case)

"""A floor that names no prompt or no field would hold nothing."""

from collections.abc import Iterable, Iterator

from promptreg.checks.expected_fields import LABEL, field_values
from promptreg.parsing.findings import Fault, Place
from promptreg.suite.loading import Prompt, Suite
from promptreg.wording import did_you_mean, some


def unknown_policy_names(suite: Suite) -> Iterator[Fault]:
    config, prompts = suite.config, suite.prompts
    if not prompts:
        return
    yield from _unknown_fields(config.min_accuracy, prompts.values(), config.place)
    for name, own in config.per_prompt.items():
        if name in prompts:
            place = config.place.child("per_prompt", name)
            yield from _unknown_fields(own.get("min_accuracy", ()), [prompts[name]], place)
        else:
            remedy = did_you_mean(name, prompts, f"The prompts are {some(list(prompts), 10)}.")
            place = config.place.child("per_prompt").key(name)
            yield Fault("unknown-key", place, f"there is no prompt `{name}`", remedy)


def _unknown_fields(
    floors: Iterable[str], prompts: Iterable[Prompt], place: Place
) -> Iterator[Fault]:
    if not floors or any(prompt.damaged for prompt in prompts):
        return
    cases = (case for prompt in prompts for case in prompt.cases if not case.skip)
    known = list(dict.fromkeys(name for case in cases for name in field_values(case.expected)))
    otherwise = f"Give the cases `expected`. A plain label is the field `{LABEL}`."
    for name in floors:
        if name not in known and name.lower() not in known:
            choices = f"The fields are {some(known, 10)}." if known else otherwise
            message = f"no case that runs expects a field `{name}`, so this floor holds nothing"
            at = place.child("min_accuracy").key(name)
            yield Fault("unknown-key", at, message, did_you_mean(name, known, choices))

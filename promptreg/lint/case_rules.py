"""Rules on cases and their checks that need no schema, and on the floors that name their fields."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from promptreg.checks.case import AnyCheck, Case, Need
from promptreg.checks.expected import LABEL, field_values, names_label
from promptreg.checks.outcome import CheckError
from promptreg.identity import identity_of
from promptreg.lint.scope import active_pairs, checks_to_run, warning
from promptreg.parsing.findings import Fault, Place
from promptreg.parsing.scalars import as_text
from promptreg.replies.providers import DEFAULT_MODEL
from promptreg.suite.loading import Prompt, Suite
from promptreg.wording import did_you_mean, some


def duplicate_id(suite: Suite) -> Iterator[Fault]:
    for prompt in suite.prompts.values():
        seen: dict[str, Case] = {}
        for case in prompt.cases:
            first = seen.setdefault(case.id, case)
            if first is not case:
                message = f"the id `{case.id}` is already used at {first.place}"
                place = case.place.child("id")
                yield Fault("duplicate-id", place, message, "Rename one.", stops_loading=True)


def each_check(suite: Suite) -> Iterator[Fault]:
    """Asks each kind about its own checks."""
    for case, check in checks_to_run(suite):
        for fault in (*check.kind.lint(check), *_bad_path(check)):
            if not (case.damaged and fault.rule == "check-vacuous"):
                yield replace(fault, case=case.id)


def _bad_path(check: AnyCheck) -> list[Fault]:
    if check.at is not None:
        from promptreg.checks.json_path import compile_path

        try:
            compile_path(check.at)
        except CheckError as error:
            remedy = "Write a path such as $.items[0].name."
            return [Fault("check-invalid", check.place.child("at"), str(error), remedy)]
    return []


def check_vacuous(suite: Suite) -> Iterator[Fault]:
    for version, cases in active_pairs(suite):
        for case in cases if version.schema is None else ():
            if not case.all_checks:
                remedy = "Add one, such as `checks: [{contains: text}]` or a `contains` column."
                yield Fault("check-vacuous", case.place, "no check", remedy, case=case.id)
            elif all(check.soft for check in case.all_checks):
                message = "every check is soft, so the case cannot fail"
                yield warning("check-vacuous", case.place, message, "Add a hard check.", case.id)


def judge_missing(suite: Suite) -> Iterator[Fault]:
    config = suite.config
    if any(fault.place.file == config.place.file for fault in suite.faults):
        return
    settings = {}
    if config.judge is None:
        settings[Need.JUDGE] = f"judge: {{model: {DEFAULT_MODEL}}}"
    if config.embeddings is None:
        settings[Need.EMBEDDINGS] = "embeddings: {model: text-embedding-3-small}"
    first: dict[str, Place] = {}
    for case, check in checks_to_run(suite):
        for lines in filter(None, map(settings.get, check.kind.needs)):
            place = first.setdefault(lines, check.value_place)
            message = f"no `{lines.partition(':')[0]}` model is configured for this check"
            remedy = f"Add a line such as `{lines}` to {config.place.file}."
            yield Fault("judge-missing", place, message, remedy, case=case.id)


def unguarded_prompt(suite: Suite) -> Iterator[Fault]:
    for name in dict.fromkeys(file.prompt for file in suite.case_files):
        versions = suite.prompts[name].versions
        if suite.loads and not any(version.active for version in versions):
            state = "has no active version" if versions[-1].name else "is not active"
            message = f"`{name}` {state}, so its cases never run"
            remedy = f"Add {versions[-1].address} to `active` in {suite.config.place.file}."
            yield warning("unguarded-prompt", versions[-1].place, message, remedy)
    must_pass = suite.config.must_pass
    for version, _ in active_pairs(suite):
        prompt = suite.prompts[version.prompt]
        cases = prompt.cases_of(version)
        if prompt.damaged or any(case.guards(must_pass) for case in cases):
            continue
        remedy = "Add a case with `promptreg add`."
        if prompt.cases and not cases:
            remedy = f"Add {version.name} to the `versions` of a case."
        elif cases:
            remedy = "Give a case a severity in `must_pass`, and no `skip` or `known_failure`."
        yield warning(
            "unguarded-prompt", version.place, f"{version.path} has no must-pass case", remedy
        )


def duplicate_request(suite: Suite) -> Iterator[Fault]:
    for version, cases in active_pairs(suite):
        names = sorted(version.variables)
        alike: dict[str, list[Case]] = {}
        for case in cases if names else ():
            files = [each.sha256 for each in case.attachments]
            asked = [*map(case.vars.get, names), case.history, case.later_inputs, files]
            alike.setdefault(identity_of(asked), []).append(case)
        for group in (group for group in alike.values() if len(group) > 1):
            seen: dict[str, Case] = {}
            for case in group:
                demands = (
                    sorted(map(identity_of, case.checks)),
                    case.then,
                    case.samples,
                    case.min_pass,
                )
                first = seen.setdefault(
                    identity_of((demands, case.needs(Need.CODE) and case.vars)), case
                )
                if first.id != case.id:
                    message = f"the same request and checks as `{first.id}`"
                    remedy = "Remove one, or use `samples` to ask several times."
                    yield warning("duplicate-request", case.place, message, remedy, case.id)


def unknown_policy_names(suite: Suite) -> Iterator[Fault]:
    config, prompts = suite.config, suite.prompts
    if not prompts:
        return
    yield from _unknown_fields(config.min_accuracy, prompts.values(), config.place)
    yield from _unknown_labels(config.min_recall, prompts.values(), config.place)
    for name, own in config.per_prompt.items():
        if name in prompts:
            place = config.place.child("per_prompt", name)
            yield from _unknown_fields(own.get("min_accuracy", ()), [prompts[name]], place)
            yield from _unknown_labels(own.get("min_recall", ()), [prompts[name]], place)
        else:
            remedy = did_you_mean(name, prompts, f"The prompts are {some(list(prompts), 10)}.")
            place = config.place.child("per_prompt").key(name)
            yield Fault("unknown-key", place, f"there is no prompt `{name}`", remedy)


def _unknown_labels(
    floors: Iterable[str], prompts: Iterable[Prompt], place: Place
) -> Iterator[Fault]:
    if not floors or any(prompt.damaged for prompt in prompts):
        return
    fields = (field_values(e.expected) for prompt in prompts for e in prompt.cases if not e.skip)
    known = {(field, as_text(value)): None for each in fields for field, value in each.items()}
    labels = list(dict.fromkeys(label for _, label in known))
    choices = f"The labels are {some(labels, 10)}." if labels else "Give the cases `expected`."
    for name in floors:
        if not any(names_label(name, *each) for each in known):
            message = f"no case that runs expects the label `{name}`, so this floor holds nothing"
            at = place.child("min_recall").key(name)
            yield Fault("unknown-key", at, message, did_you_mean(name, labels, choices))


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

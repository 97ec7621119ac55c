"""Warnings about a change that weakens the gate, or that its checks would not notice."""

from collections.abc import Iterator

from promptreg.gate.plan import Entry, Pairing, demands, question
from promptreg.gate.project import Project
from promptreg.gate.trial import Trial
from promptreg.suite.case_format import Case
from promptreg.suite.config import Config
from promptreg.wording import plural, some


def weakened_cases(target: Project, base: Project, pairings: list[Pairing]) -> Iterator[str]:
    must_pass, base_must_pass = target.suite.config.must_pass, base.suite.config.must_pass
    by_fate: dict[str, list[str]] = {}

    def note(fate: str, case: Case) -> None:
        if fate and case.guards(base_must_pass):
            by_fate.setdefault(fate, []).append(case.id)

    for name, prompt in base.suite.prompts.items():
        for case in prompt.cases if name not in target.suite.prompts else ():
            note("removed", case)
    for pairing in (pairing for pairing in pairings if pairing.version.active):
        edited = bool(
            pairing.base_version and pairing.base_version.content != pairing.version.content
        )
        for case in pairing.removed:
            note("removed", case)
        for entry in pairing.entries:
            if entry.base_case and not entry.unchanged:
                note(_fate(entry.case, entry.base_case, must_pass, edited), entry.base_case)
    for fate, ids in by_fate.items():
        unique = list(dict.fromkeys(ids))
        yield f"{plural(len(unique), 'must-pass case')} {fate}: {some(unique)}"


def _fate(case: Case, before: Case, must_pass: tuple[str, ...], prompt_edited: bool) -> str:
    if case.skip:
        return "skipped"
    if case.severity not in must_pass and case.severity != before.severity:
        return "demoted"
    if case.known_failure:
        return "marked as a known failure"
    rewritten = (question(case), demands(case)) != (question(before), demands(before))
    return "edited along with the prompt" if prompt_edited and rewritten else ""


def loosened_policy(target: Project, base: Project) -> Iterator[str]:
    now, before = target.suite.config, base.suite.config
    changes = [f"`must_pass` lost {each}" for each in before.must_pass if each not in now.must_pass]
    if now.max_score_drop > before.max_score_drop:
        changes.append(
            f"`max_score_drop` rose from {before.max_score_drop} to {now.max_score_drop}"
        )
    if now.min_score < before.min_score:
        changes.append(f"`min_score` fell from {before.min_score} to {now.min_score}")
    if now.active != before.active:
        inactive = {version.address for version in target.suite.versions if not version.active}
        were_active = (version.address for version in base.suite.versions if version.active)
        changes += (
            f"{address} is no longer active" for address in were_active if address in inactive
        )
    changes += (
        f"lint now ignores {entry['rule']}"
        for entry in _ignored(now)
        if entry not in _ignored(before)
    )
    if changes:
        yield "the policy was loosened: " + "; ".join(changes)


def _ignored(config: Config) -> tuple[dict[str, str], ...]:
    return tuple(config.lint.get("ignore", ()))


def dropped_schema(pairing: Pairing) -> Iterator[str]:
    version, before = pairing.version, pairing.base_version
    if before and before.schema and not version.schema:
        yield f"{version.path} has no schema.json, so {before.schema.place.file} no longer holds"


def changed_length(pairing: Pairing) -> Iterator[str]:
    sizes = [
        (len(entry.base_trial.reply.shown), len(entry.trial.reply.shown))
        for entry in pairing.entries
        if entry.unchanged and entry.base_trial and entry.base_trial.reply and entry.trial.reply
    ]
    before, now = sum(size for size, _ in sizes), sum(size for _, size in sizes)
    # A few cases, such as the failing ones, would not speak for the version.
    if before and len(sizes) >= 0.9 * pairing.held and abs(now - before) * 2 >= before:
        verb = "grew" if now > before else "shrank"
        yield (
            f"the replies of {pairing.version.path} {verb} by {abs(now - before) / before:.0%}, "
            f"from {before / len(sizes):.0f} to {now / len(sizes):.0f} characters on average"
        )


def about_case(entry: Entry, *, excused: bool) -> Iterator[str]:
    trial = entry.trial
    if trial.flaky:
        failed = next(trial.graded_as("fail")).outcome.reason
        yield f"flaky: passed {trial.passes} of {len(trial.samples)} samples; once {failed}"
    if trial.telling:
        yield from (
            each.outcome.reason for each in trial.telling.graded if each.outcome.status == "warn"
        )
    if trial.outcome == "pass" and entry.case.known_failure:
        yield "it passes, so its `known_failure` can go"
    if excused and entry.base_trial and entry.base_trial.outcome == "fail":
        failed_before = _failing(entry.base_trial)
        for check, reason in _failing(trial).items():
            if check not in failed_before:
                yield f"newly fails: {reason}"


def _failing(trial: Trial) -> dict[str, str]:
    return {repr((each.kind, each.check)): each.outcome.reason for each in trial.graded_as("fail")}

"""The one function that says how a change weakens its own guard."""

from collections.abc import Iterable, Iterator, Sequence

from promptreg.checks.kinds.python import helper_files
from promptreg.gate.plan.plan import counterpart, is_edited
from promptreg.gate.plan.renames import former_prompt
from promptreg.gate.project.project import OtherProject, Project
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.weakening import Weakening
from promptreg.gate.weakening.cases import CaseEdits, case_weakening
from promptreg.gate.weakening.replies import weakened_evidence
from promptreg.gate.weakening.settings import loosened_settings
from promptreg.gate.weakening.teaching import taught
from promptreg.gate.weakening.versions import inactive_in_use, loosened_version
from promptreg.suite.loading import Prompt


def weakenings(
    target: Project,
    base: Project,
    others: Sequence[OtherProject] = (),
    compared: Sequence[ComparedVersion] = (),
    *,
    onto_trunk: bool = False,
) -> list[Weakening]:
    """Lists all that the target guards less than the base. It runs nothing, and knows no filter.

    `compared` has the replies of the cases that ran. A merge does not answer for what one of its
    accepted sides had done since they forked, unless it takes that onto the default branch.
    """
    found = list(_between(target, base))
    for other in others:
        theirs = () if onto_trunk else _between(other.project, other.fork)
        found = _without(found, theirs)
    for other in (each for each in others if each.project is not base):
        rest = [base, *(each.project for each in others if each is not other)]
        accepted = (each for side in rest for each in _between(side, other.fork))
        found += _without(list(_between(target, other.project)), accepted)
    found += (each for version in compared for each in weakened_evidence(version))
    return list({(each.what, each.file): each for each in found}.values())


def _without(found: list[Weakening], accepted: Iterable[Weakening]) -> list[Weakening]:
    known = {each.what for each in accepted} if found else ()
    return [each for each in found if each.what not in known]


def _between(target: Project, base: Project | None) -> Iterator[Weakening]:
    # A state from before promptreg came has the default settings, but they guarded nothing.
    if not (base and base.suite.prompts):
        return
    lost = dict(base.suite.prompts)
    for name, prompt in target.suite.prompts.items():
        if former := former_prompt(name, target, base):
            lost.pop(former.name, None)
            yield from _in_prompt(prompt, former, target, base)
    for case in (case for prompt in lost.values() for case in prompt.cases if not case.skip):
        yield case_weakening(case, base.suite.config, "removed", case)
    config = target.suite.config
    # Under `stage_recordings: true`, the hook starts them again.
    if base.keeps_recordings and not (lost or target.keeps_recordings or config.stage_recordings):
        what = "the recordings are gone, so nothing can be checked without a key"
        yield Weakening(what, base.suite.config.recordings, 1)
    yield from loosened_settings(target, base)
    yield from _edited_helpers(target, base)


def _edited_helpers(target: Project, base: Project) -> Iterator[Weakening]:
    """Finds the edited files that the base's `python` checks read, apart from what is tested."""
    cases = (case for prompt in base.suite.prompts.values() for case in prompt.cases)
    checks = (
        e for case in cases if not case.skip for e in case.all_checks if e.kind.name == "python"
    )
    for function in dict.fromkeys(check.value for check in checks):
        for path in helper_files(function, base.snapshot):
            differs = target.snapshot.content_id(path) not in ("", base.snapshot.content_id(path))
            if differs and path not in base.suite.reader.sources:
                yield Weakening(
                    f"{path} was edited, and the check {function.path} reads it", path, 1
                )


def _in_prompt(
    prompt: Prompt, former: Prompt, target: Project, base: Project
) -> Iterator[Weakening]:
    were_active = {each.name: each for each in former.versions if each.active}
    for version in prompt.versions:
        before = counterpart(version, target, base)
        is_changed = not before or is_edited(version, before)
        if version.active and were_active:
            # A newly active version answers for all that held its forerunner, since code may move
            # to it at any time.
            held = before if before and before.active else [*were_active.values()][-1]
            yield from CaseEdits(version, held, target, base).weakenings()
            yield from loosened_version(version, held, target, base)
        elif not version.active and (is_changed or version.name in were_active):
            yield from inactive_in_use(version, were_active.get(version.name), target)
        if not version.active and before and before.name == version.name:
            # They would have guarded a later edit of it.
            left_out = {case.id: case for case in prompt.cases if not case.is_for(version.name)}
            for case in former.cases:
                if case.id in left_out and case.is_for(version.name) and not case.skip:
                    change = f"left out of {version.path}"
                    yield case_weakening(case, base.suite.config, change, left_out[case.id])
        if is_changed:
            for case in taught(version, former.versions, prompt.cases, former.cases):
                weakening = ("case", f"copied into {version.path}", case.id)
                yield Weakening.in_case(version.place, *weakening)

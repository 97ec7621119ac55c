"""What the replies of a run show: who really answered, and which failures go uncounted."""

import re
from collections.abc import Iterator

from promptreg.checks.case import Case
from promptreg.checks.transcript import Call
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion
from promptreg.gate.verdict.remarks import STAND_IN, Remark
from promptreg.gate.verdict.weakening import Weakening
from promptreg.replies.stored.recordings import Line
from promptreg.run import steadiness
from promptreg.run.case_run import CaseRun
from promptreg.wording import some

_DATE = r"(?:[-@_](?:\d{4}-\d\d-\d\d|\d\d-\d{4}|\d\d-\d\d|\d{8}|\d{3,4}|v\d+))*"


def is_form_of(answered: str, asked: str) -> bool:
    """Whether a model is the one asked for, with at most a date after it or a vendor before it."""
    name, wanted = (re.sub(r"^.*/|[-:]latest$", "", each.lower()) for each in (answered, asked))
    return bool(re.fullmatch(re.escape(wanted) + _DATE, name))


def _calls(run: CaseRun | None) -> Iterator[Call]:
    return (call for sample in (run.samples if run else ()) for call in sample.calls)


def _asked(call: Call) -> str:
    return str(call[0].body.get("model", ""))


def about_models(compared: ComparedVersion) -> Iterator[Remark]:
    """Says who answered in a provider's place, and when the provider's dated model has changed."""
    path, base = compared.pair.version.path, compared.pair.base
    calls = [call for each in compared.cases for call in _calls(each.run)]
    if stand_ins := sorted({reply.model for _, reply in calls if reply.rerouted}):
        text = f"Replies for {path} came from {some(stand_ins)}, {STAND_IN}"
        yield Remark("note", text)
    pairs = {(_asked(call), call[1].model) for call in calls}
    dated = sorted((asked, now) for asked, now in pairs if now != asked and is_form_of(now, asked))
    if base and dated:
        known = {line.reply.model for line in base.project.recordings(base.version).lines}
        known |= {reply.model for each in compared.cases for _, reply in _calls(each.base_run)}
        for asked, now in dated:
            before = sorted(each for each in known if each != asked and is_form_of(each, asked))
            if before and now not in before:
                text = f"`{asked}` is now {now}, and was {some(before)} in the base"
                yield Remark("warning", f"{text}, so a change in {path} may be the model's doing")


def weakened_evidence(compared: ComparedVersion) -> Iterator[Weakening]:
    from promptreg.gate.weakening.cases import case_weakening

    versions = compared.pair
    version, counted = versions.version, {each.case.id for each in compared.shared}
    for each in (each for each in compared.cases if each.pair.affected and versions.compared):
        base, before = versions.base_of(each.pair), each.pair.base_case
        edited = not base or base.version.content != version.content
        for call in _calls(each.run):
            request, reply = call
            if reply.rerouted and not is_form_of(reply.model, asked := _asked(call)):
                # The base's own replies were accepted with it.
                known = base.project.recordings(base.version).by_key if base and not edited else {}
                if reply not in known.get(request.key, ()):
                    what = f"{version.path} asks for {asked}, but {reply.model} answered"
                    yield Weakening.at(version.place, f"{what} in its place")
        if not (base and before) or each.ruling.blocking or each.case.known_failure:
            continue
        guards = before.guards(base.config.must_pass)
        is_lost = edited and each.run.outcome == "fail" and each.change in ("regressed", None)
        # The score leaves an edited case out, and a version that is not active need not pass it.
        escapes = each.case.id not in counted if version.active else guards
        if is_lost and escapes and not each.pair.unchanged:
            yield case_weakening(before, base.config, "failing, but excused by its edit", each.case)
        elif guards and _is_newly_excused(each, versions.target, base, before):
            yield case_weakening(before, base.config, "newly recorded as unreliable", each.case)


def _is_newly_excused(
    each: ComparedCase, target: ProjectVersion, base: ProjectVersion, before: Case
) -> bool:
    """Whether the target's recordings say that a case mostly fails, and the base's do not.

    Such a line excuses a failure, and a replay cannot ask the base whether it is true.
    """
    if target.project.recordings_id(target.version) == base.project.recordings_id(base.version):
        return False
    now, earlier = map(steadiness.own_count, (target.job(each.case), base.job(before)))
    if _is_poor(earlier):
        return False
    if earlier and _is_poor(now):
        return True
    appeal = each.run.appeal
    if not (appeal and appeal.ending != "regressed" and steadiness.is_unreliable(appeal.counts)):
        return False
    key = appeal.lines[0].key
    recorded, known = (key in e.project.recordings(e.version).findings for e in (target, base))
    return recorded and not known


def _is_poor(count: Line | None) -> bool:
    return count is not None and steadiness.is_unreliable(count.counts)

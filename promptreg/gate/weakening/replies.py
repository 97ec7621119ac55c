"""The weakenings that only a run shows: another model's answers, and uncounted failures."""

from collections.abc import Iterator

from promptreg.checks.case import Case
from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.verdict.answerers import is_form_of, model_asked
from promptreg.gate.verdict.compared import ComparedCase, ComparedVersion
from promptreg.gate.verdict.weakening import Weakening
from promptreg.gate.weakening.cases import case_weakening
from promptreg.replies.stored.recordings import Line
from promptreg.run import steadiness


def weakened_evidence(compared: ComparedVersion) -> Iterator[Weakening]:
    versions = compared.pair
    version, counted = versions.version, {each.case.id for each in compared.shared}
    for each in (each for each in compared.cases if each.pair.affected and versions.compared):
        base, before = versions.base_of(each.pair), each.pair.base_case
        edited = not base or base.version.content != version.content
        for call in each.run.calls:
            request, reply = call
            if reply.rerouted and not is_form_of(reply.model, asked := model_asked(call)):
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

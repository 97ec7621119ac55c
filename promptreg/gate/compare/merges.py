"""Where several merged states changed a case, its base is the one that changed its outcome."""

from dataclasses import replace

from promptreg.gate.compare.compare_case import run_base
from promptreg.gate.plan.pairs import CasePair, VersionPair, count_unchanged
from promptreg.replies.tasks import together
from promptreg.run.runner import Runner


async def choose_bases(runner: Runner, versions: VersionPair) -> VersionPair:
    if not versions.rivals:
        return versions
    cases = await together(_choose(runner, versions, each) for each in versions.cases)
    return replace(
        versions,
        cases=cases,
        unchanged_count=versions.unchanged_count
        + count_unchanged(cases)
        - count_unchanged(versions.cases),
    )


async def _choose(runner: Runner, versions: VersionPair, own: CasePair) -> CasePair:
    if own.case.id not in versions.rivals or own.case.skip:
        return own
    # The bases of a case that passes are not worth a call.
    first = await runner.sample(versions.target.job(own.case), 0)
    versions = replace(versions, asks_base=first.status == "fail")

    async def outcome(pair: CasePair) -> str:
        run = await run_base(runner, versions, pair)
        return "absent" if run is None else "pass" if run.unreliable else run.outcome

    chosen, before = own, await outcome(own)
    for rival, fork in versions.rivals[own.case.id]:
        theirs = await outcome(rival)
        if theirs == before or theirs == "error":
            takes_over = rival.unchanged and not chosen.unchanged
        else:
            at_fork = await outcome(fork)
            # Where the fork does not tell which of them changed it, a pass has to be kept.
            takes_over = at_fork == before if at_fork in (before, theirs) else theirs == "pass"
        if takes_over:
            chosen, before = rival, theirs
    return chosen._replace(affected=True)

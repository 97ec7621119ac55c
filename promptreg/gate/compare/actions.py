"""Finds the tools that an edit makes a case call more or less often, where no check would say."""

from collections import Counter
from collections.abc import Iterator
from math import inf

from promptreg.checks.case import Case
from promptreg.checks.kinds.tools import NO_TOOL_CALL, TOOL_CALL, times_of, tools_named
from promptreg.checks.transcript import Transcript
from promptreg.gate.compare.compare_case import with_base_runs
from promptreg.gate.compare.fresh_runs import (
    FreshRuns,
    Runs,
    common_cases,
    first_runs,
    is_asked_anew,
)
from promptreg.gate.verdict.compared import ChangedAction, ComparedCase, ComparedVersion
from promptreg.replies.apis.responses import names_tool
from promptreg.replies.reply import NoReply
from promptreg.replies.tasks import together
from promptreg.run.runner import Runner

# Each round asks so many of the cases that still differ, for these fresh runs. A call that comes
# and goes at random gets through all of them, and the first run, in at most 1 case of 8,000.
_ROUNDS = ((8, range(1)), (4, range(1, 3)), (2, range(3, 6)))


async def look_at_actions(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    differing: dict[tuple[str, bool], list[Runs]] = {}
    for runs in filter(None, map(first_runs, await _with_bases(runner, version))):
        for change in _changes(runs) if is_asked_anew(version, runs) else ():
            differing.setdefault(change, []).append(runs)
    if not differing:
        return version
    fresh = FreshRuns(runner, version)
    found = await together(_confirmed(fresh, *each, differing[each]) for each in sorted(differing))
    return fresh.kept_in(version, needed=False)._replace(actions=tuple(filter(None, found)))


async def _with_bases(runner: Runner, version: ComparedVersion) -> list[ComparedCase]:
    """Where no reply of the base is stored, asks it a few cases for each tool that may be new."""
    cases = {each.case.id: each for each in common_cases(version)}
    unknown: dict[str, list[str]] = {}
    for name, each in cases.items():
        if each.pair.affected and not first_runs(each) and (now := each.run.first_transcript):
            for tool, count in _calls(now).items():
                if count > _calls_covered(each.case, tool):
                    unknown.setdefault(tool, []).append(name)
    names = dict.fromkeys(name for each in unknown.values() for name in each[: _ROUNDS[0][0]])
    return common_cases(await with_base_runs(runner, version, (cases[name] for name in names)))


def _calls(transcript: Transcript) -> Counter[str]:
    return Counter(call.name for call in transcript.tool_calls)


def _changes(runs: Runs) -> Iterator[tuple[str, bool]]:
    """Yields each tool whose calls differ in number unasked, and whether there are more."""
    before, now = _calls(runs.before), _calls(runs.now)
    for tool in before.keys() | now.keys():
        if before[tool] != now[tool]:
            covered, gained = _calls_covered(runs.compared.case, tool), now[tool] > before[tool]
            if not covered or (gained and now[tool] > covered):
                yield tool, gained


def _calls_covered(case: Case, tool: str) -> float:
    """Returns up to how many calls the checks speak for. To demand one does not allow a second."""
    demanded, in_order, forbidden = 0.0, 0, False
    for check in (check for outer in case.all_checks for check in outer.walk()):
        mentions = sum(names_tool(name, tool) for name in tools_named(check))
        if check.kind is NO_TOOL_CALL:
            forbidden |= bool(mentions) or check.value is True
        elif check.kind is not TOOL_CALL:
            in_order += mentions
        elif mentions:
            times = times_of(check.value)
            bounds_all = "max" in times and not check.value.get("arguments")
            demanded += inf if bounds_all else max(times.values())
    return max(demanded, in_order) or (inf if forbidden else 0)


async def _confirmed(
    fresh: FreshRuns, tool: str, gained: bool, cases: list[Runs]
) -> ChangedAction | None:
    """Keeps the cases in which every run of one side has more calls than any run of the other."""

    def holds(seen: list[Runs]) -> bool:
        before, now = [_calls(e.before)[tool] for e in seen], [_calls(e.now)[tool] for e in seen]
        return min(now) > max(before) if gained else max(now) < min(before)

    standing = [[first] for first in cases]
    asked, problem = standing, None
    try:
        for most, numbers in _ROUNDS:
            asked = asked[:most]
            drawn = await together(fresh.draw(seen[0].compared, numbers) for seen in asked)
            for seen, more in zip(asked, drawn, strict=True):
                seen += more
            asked = list(filter(holds, asked))
    except NoReply as error:
        problem = str(error)
    if not asked:
        return None
    first, sure = asked[0][0], [seen[0].compared.case.id for seen in asked]
    others = [seen[0].compared.case.id for seen in standing if holds(seen)]
    counts = _calls(first.before)[tool], _calls(first.now)[tool]
    return ChangedAction(tool, *counts, sure, [e for e in others if e not in sure], problem)

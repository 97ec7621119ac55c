"""Finds the tools that an edit makes a case call more or less often, where no check would say."""

from collections import Counter
from collections.abc import Iterator

from promptreg.checks.case import Case
from promptreg.checks.kinds.tools import NO_TOOL_CALL, tools_named
from promptreg.checks.transcript import Transcript
from promptreg.gate.compare.fresh_runs import (
    FreshRuns,
    Runs,
    common_cases,
    first_runs,
    is_asked_anew,
)
from promptreg.gate.verdict.compared import ChangedAction, ComparedVersion
from promptreg.replies.apis.responses import names_tool
from promptreg.replies.reply import NoReply
from promptreg.replies.tasks import together
from promptreg.run.runner import Runner

# Each round asks so many of the cases that still differ, for these fresh runs. A call that comes
# and goes at random gets through all of them, and the first run, in at most 1 case of 8,000.
_ROUNDS = ((8, range(1)), (4, range(1, 3)), (2, range(3, 6)))


async def look_at_actions(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    differing: dict[tuple[str, bool], list[Runs]] = {}
    for runs in filter(None, map(first_runs, common_cases(version))):
        for change in _changes(runs) if is_asked_anew(version, runs) else ():
            differing.setdefault(change, []).append(runs)
    if not differing:
        return version
    fresh = FreshRuns(runner, version)
    found = await together(_confirmed(fresh, *each, differing[each]) for each in sorted(differing))
    return fresh.kept_in(version, needed=False)._replace(actions=tuple(filter(None, found)))


def _calls(transcript: Transcript) -> Counter[str]:
    return Counter(call.name for call in transcript.tool_calls)


def _changes(runs: Runs) -> Iterator[tuple[str, bool]]:
    """Yields each unmentioned tool whose calls differ in number, and whether there are more."""
    before, now = _calls(runs.before), _calls(runs.now)
    for tool in before.keys() | now.keys():
        if before[tool] != now[tool] and not _mentions(runs.compared.case, tool):
            yield tool, now[tool] > before[tool]


def _mentions(case: Case, tool: str) -> bool:
    return any(
        (check.kind is NO_TOOL_CALL and check.value is True)
        or any(names_tool(name, tool) for name in tools_named(check))
        for outer in case.all_checks
        for check in outer.walk()
    )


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

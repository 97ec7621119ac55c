"""Finds the tools that an edit makes a case call otherwise, where no check would say."""

import re
from collections.abc import Iterator, Sequence
from math import inf

from promptreg.checks.case import Case
from promptreg.checks.kinds import tools
from promptreg.checks.transcript import Transcript
from promptreg.gate.compare.arguments import PATH, actions_in, changed, leaves
from promptreg.gate.compare.compare_case import with_base_runs
from promptreg.gate.compare.fresh_runs import (
    FreshRuns,
    Runs,
    common_cases,
    first_runs,
    is_asked_anew,
)
from promptreg.gate.verdict.compared import ChangedAction, ComparedCase, ComparedVersion, Verb
from promptreg.gate.verdict.steps import model_calls
from promptreg.replies.reply import NoReply, ToolCall
from promptreg.replies.tasks import together
from promptreg.run.runner import Runner
from promptreg.wording import plural, shorten, some

# Each round asks so many of the cases that still differ, for these fresh runs. A call that comes
# and goes at random gets through all of them, and the first run, in at most 1 case of 8,000.
_ROUNDS = ((8, range(1)), (4, range(1, 3)), (2, range(3, 6)))


async def look_at_actions(runner: Runner, version: ComparedVersion) -> ComparedVersion:
    differing: dict[tuple[str, Verb], list[Runs]] = {}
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
            for tool, calls in actions_in(now).items():
                if len(calls) > _calls_covered(each.case, calls):
                    unknown.setdefault(tool, []).append(name)
    names = dict.fromkeys(name for each in unknown.values() for name in each[: _ROUNDS[0][0]])
    return common_cases(await with_base_runs(runner, version, (cases[name] for name in names)))


def _calls(runs: Runs, tool: str) -> tuple[list[ToolCall], list[ToolCall]]:
    return actions_in(runs.before).get(tool, []), actions_in(runs.now).get(tool, [])


def _changes(runs: Runs) -> Iterator[tuple[str, Verb]]:
    """Yields each tool whose calls differ unasked, and how."""
    for tool in actions_in(runs.before).keys() | actions_in(runs.now).keys():
        before, now = _calls(runs, tool)
        covered = _calls_covered(runs.compared.case, before + now)
        if len(now) > max(len(before), covered):
            yield tool, "gained"
        elif len(now) < len(before) and not covered:
            yield tool, "lost"
        elif _changed_fields(runs, tool):
            yield tool, "changed"


def _names(name: str, calls: Sequence[ToolCall]) -> bool:
    return any(tools.stands_for(name, each.name) for each in calls)


def _calls_covered(case: Case, calls: Sequence[ToolCall]) -> float:
    """Returns up to how many calls the checks speak for. To demand one does not allow a second."""
    demanded, in_order, forbidden = 0.0, 0, False
    for check in (check for outer in case.all_checks for check in outer.walk()):
        mentions = sum(_names(name, calls) for name in tools.tools_named(check))
        if check.kind is tools.NO_TOOL_CALL:
            forbids_all = check.value is True and not tools.is_request(calls[0].name)
            forbidden |= bool(mentions) or forbids_all
        elif check.kind is not tools.TOOL_CALL:
            in_order += mentions
        elif mentions:
            times = tools.times_of(check.value)
            bounds_all = "max" in times and not check.value.get("arguments")
            demanded += inf if bounds_all else max(times.values())
    return max(demanded, in_order) or (inf if forbidden else 0)


def _changed_fields(runs: Runs, tool: str) -> dict[tuple[str, str], str]:
    """Compares the arguments of equally many calls, less those that a check gives for each call."""
    case, (before, now) = runs.compared.case, _calls(runs, tool)
    if before == now or len(before) != len(now):
        return {}
    checks = (check for outer in case.all_checks for check in outer.walk())
    wanted = [e.value for e in checks if e.kind is tools.TOOL_CALL and _names(e.value["name"], now)]
    pinned = [name for each in wanted for name, _ in leaves(each.get("arguments", {}))]
    pinned += (PATH for each in wanted if "*" not in each["name"])
    # What a tool reads is stored once for both sides, so it is as steady as the case's own words.
    read = [
        reply.text for e, reply in runs.before.calls if e.as_call and e.as_call.name[:4] == "GET "
    ]
    given = [(turn.vars, [each.as_data() for each in turn.tool_results]) for turn in case.turns]
    stated = set(re.findall(r"[\w-]+", str([case.history, given, read])))
    found = changed(before, now, stated, exact=_is_by_code(runs, tool))
    return {key: found[key] for key in found if pinned.count(key[0]) < len(now)}


def _is_by_code(runs: Runs, tool: str) -> bool:
    """Whether the model said the same on both sides up to those requests, so chance had no part."""

    def steps_before_last(transcript: Transcript) -> int:
        own, calls = actions_in(transcript).get(tool, []), transcript.calls
        last = max((n for n, each in enumerate(calls) if each[0].as_call in own), default=0)
        return sum(request.is_step for request, _ in calls[:last])

    sides = runs.before, runs.now
    count = max(map(steps_before_last, sides))
    before, now = ([(e.key, reply.shown) for e, reply in model_calls(s)[:count]] for s in sides)
    return tools.is_request(tool) and before == now


def _difference(seen: list[Runs], tool: str, verb: Verb) -> str:
    """Says what sets every run of one side apart from every run of the other, if anything does."""
    if verb == "changed":
        first, *others = (_changed_fields(each, tool) for each in seen)
        steady = (key for key in first if all(key in each for each in others))
        said = (
            f"{shorten(name, 60)}: {shorten(first[name, was], 60)}, was {shorten(was, 60)}"
            for name, was in steady
        )
        return some(list(said), 3)
    before, now = zip(*(map(len, _calls(each, tool)) for each in seen), strict=True)
    holds = min(now) > max(before) if verb == "gained" else max(now) < min(before)
    return f"{plural(now[0], 'call')}, was {before[0]}" if holds else ""


async def _confirmed(
    fresh: FreshRuns, tool: str, verb: Verb, cases: list[Runs]
) -> ChangedAction | None:
    """Keeps the cases in which the difference is certain, or else holds in further runs."""
    standing = [[first] for first in cases]
    certain = [seen for seen in standing if _is_by_code(seen[0], tool)]
    asked, problem = certain or standing, None
    try:
        for most, numbers in () if certain else _ROUNDS:
            asked = asked[:most]
            drawn = await together(fresh.draw(seen[0].compared, numbers) for seen in asked)
            for seen, more in zip(asked, drawn, strict=True):
                seen += more
            asked = [seen for seen in asked if _difference(seen, tool, verb)]
    except NoReply as error:
        problem = str(error)
    if not asked:
        return None
    sure = [seen[0].compared.case.id for seen in asked]
    others = [seen[0].compared.case.id for seen in standing if _difference(seen, tool, verb)]
    likely = [each for each in others if each not in sure]
    return ChangedAction(tool, verb, _difference(asked[0], tool, verb), sure, likely, problem)

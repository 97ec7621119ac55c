"""`promptreg compare`: two versions of one prompt on the same cases."""

from dataclasses import replace

from promptreg.errors import UsageError
from promptreg.gate.compare.compare import Extent, compare
from promptreg.gate.decide import decide
from promptreg.gate.interface.review import changes_to_move
from promptreg.gate.plan.pairs import VersionPair
from promptreg.gate.plan.plan import pair_versions
from promptreg.gate.prepare import prepare, require_cases
from promptreg.gate.project.options import Filters, Options
from promptreg.gate.project.project import Project
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.assess import Assessment, assess
from promptreg.gate.verdict.remarks import remarks_of
from promptreg.gate.verdict.result import Result
from promptreg.run.subject import fingerprint
from promptreg.snapshot.snapshot import Snapshot


def compare_versions(snapshot: Snapshot, first: str, second: str, options: Options) -> Result:
    """Judges `second` as if it replaced `first`."""
    # Which cases are required depends on the two versions, so that comes after.
    lint_only = replace(options, mode=options.mode._replace(lint_only=True))
    prepared = prepare(Scope(snapshot, None), lint_only, "compare")
    if prepared.is_blocked:
        return decide(prepared, Assessment(base=snapshot.label))
    pair, score_rules = _pair(prepared.target, first, second, options.filters), not options.filters
    before = prepared.target.suite.version(first)
    prepared = replace(prepared, interface=changes_to_move(before, pair.version, prepared.target))
    with prepared.runner() as runner:
        compared = compare(runner, [pair], Extent(score_rules, whole_base=True))
    assessed = replace(assess(compared, score_rules=score_rules), base=snapshot.label)
    advice = [] if assessed.blocks else prepared.next_steps.about_missing_replies(compared)
    return decide(prepared, assessed.saying(remarks_of("advice", advice)), runner.account())


def _pair(project: Project, first: str, second: str, filters: Filters) -> VersionPair:
    before, after = project.suite.version(first), project.suite.version(second)
    if before.prompt != after.prompt:
        raise UsageError(f"{first} and {second} are different prompts, so they share no cases.")
    require_cases(project, filters._replace(prompts=[after.address]))
    pair = pair_versions(after, before, project, project, filters)
    assert pair.base
    if not any(fingerprint(before, each.case) for each in pair.cases if not each.case.skip):
        raise UsageError(f"There is no case whose variables suit both {first} and {second}.")
    return replace(
        pair,
        target=pair.target._replace(version=replace(after, active=True)),
        base=pair.base._replace(version=replace(before, active=True)),
        only_changed=True,
    )

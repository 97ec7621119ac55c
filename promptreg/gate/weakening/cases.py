"""What a change takes away from the cases."""

from collections.abc import Iterator
from functools import cached_property
from itertools import zip_longest
from operator import le

from promptreg.checks.case import Case, Need
from promptreg.checks.expected import field_values
from promptreg.checks.kinds.structure import accepts_fences
from promptreg.gate.plan.changes import canonical, edited_defaults, inputs, spelled
from promptreg.gate.plan.renames import former_cases
from promptreg.gate.project.project import Project
from promptreg.gate.verdict.weakening import Weakening
from promptreg.gate.weakening.demands import Rules, dropped_demands, loosened, neutral, values_of
from promptreg.identity import identity_of, same
from promptreg.parsing.field_types import FileText
from promptreg.prompts.version import Version
from promptreg.run.sampling import first_rule
from promptreg.suite.config import Config

_GUARD_NOTHING = "id place rationale written_checks check_variables damaged"
_COMPARED_BELOW = (
    "vars history attachments tool_results then checks severity category tags known_failure skip "
    "samples min_pass versions"
)
CASE_FIELDS: Rules = {
    **dict.fromkeys(f"{_GUARD_NOTHING} {_COMPARED_BELOW}".split(), neutral),
    **dict.fromkeys(("allow_truncated", "allow_no_call", "max_steps"), le),
}


def case_weakening(
    case: Case, config: Config, change: str, at: Case, detail: str = ""
) -> Weakening:
    noun = "must-pass case" if case.guards(config.must_pass) else "case"
    return Weakening.in_case(at.place, noun, change, case.id + (detail and f" ({detail})"))


class CaseEdits:
    """The cases of an active version, beside those of the version that it answers for."""

    def __init__(self, version: Version, before: Version, target: Project, base: Project) -> None:
        self._cases, self._base_cases = target.cases(version), base.cases(before)
        self._config, self._base_config = target.suite.config, base.suite.config
        self._versions = version, before
        self._prompt_edited = version.content != before.content
        self._all_cases = target.suite.prompts[version.prompt].cases

    def weakenings(self) -> Iterator[Weakening]:
        former = former_cases(self._cases, self._base_cases)
        later = {former[case.id].id: case for case in self._cases if case.id in former}
        version = self._versions[0]
        ids = {case.id for case in self._all_cases if not case.is_for(version.name)}
        for before in self._base_cases:
            case = later.get(before.id)
            if not (case is before or before.skip or same(case, before)):
                gone = f"left out of {version.path}" if before.id in ids else "removed"
                for change, detail in self._changes(case, before) if case else [(gone, "")]:
                    yield case_weakening(before, self._base_config, change, case or before, detail)

    def _changes(self, case: Case, before: Case) -> list[tuple[str, str]]:
        """Says what has become of a case, and which of its parts that is about."""
        guarded = before.guards(self._base_config.must_pass)
        if case.skip:
            return [("skipped" if guarded else "newly skipped", "")]
        if guarded and case.severity not in (*self._config.must_pass, before.severity):
            return [("demoted", "")]
        if case.known_failure not in ("", before.known_failure):
            return [("marked as a known failure", "")]
        gone = field_values(before.expected).keys() - field_values(case.expected).keys()
        if gone and not guarded:
            return [(f"no longer expecting `{name}`", "") for name in sorted(gone)]
        # A document that the cases share is part of what is tested, as the prompt is.
        edited = self._prompt_edited or self._asked(case) != self._asked(before)
        parts = ", ".join(dict.fromkeys(self._weakened_parts(case, before, edited)))
        documents = set() if self._prompt_edited else self._shared_documents(case, before)
        asks_other = self._asked(case, before, documents) != self._asked(before, case, documents)
        if self._prompt_edited and (parts or asks_other):
            return [("edited along with the prompt", "")]
        if asks_other:
            return [("with another input", "")]
        return [("with a check weakened, replaced or removed", parts)] if parts else []

    def _weakened_parts(self, case: Case, before: Case, edited: bool) -> Iterator[str]:
        yield from loosened(values_of(case), values_of(before), CASE_FIELDS)
        now, earlier = (first_rule(each, self._config) for each in (case, before))
        needs_less = now.k < earlier.k or now.n - now.k > earlier.n - earlier.k
        if needs_less and (case.samples or before.samples):
            yield "samples"
        for turn, old in zip_longest(case.turns, before.turns):
            if old:
                yield from dropped_demands(
                    turn.checks if turn else (), old.checks, same_answers=edited
                )
                yield from self._new_allowances(turn, old) if turn else ["then"]
        # With any other input, even one that is not sent, a reply is compared with itself.
        if edited and before.needs(Need.BASE) and inputs(case) != inputs(before):
            yield "same_as_base"
        for name in ("severity", "category", "tags"):
            code = (e.value.code for e in case.all_checks if Need.CODE in e.kind.needs)
            if getattr(case, name) != getattr(before, name) and any(name in each for each in code):
                yield name

    def _new_allowances(self, turn: Case, old: Case) -> Iterator[str]:
        """Finds an added check that lets through what the others would have failed."""
        has_schema = any(each.schema for each in self._versions)
        if (has_schema or old.expected is not None) and accepts_fences(turn) > accepts_fences(old):
            yield "fences"
        refusing, refused = (
            [check for check in each.checks if check.kind.expects_refusal(check)]
            for each in (turn, old)
        )
        if refusing and not refused and (has_schema or all(check.soft for check in refusing)):
            yield refusing[0].kind.name

    def _asked(self, case: Case, other: Case | None = None, without: set[str] | None = None) -> str:
        """Spells what a case asks, in the turns that `other` has too.

        A variable that nothing reads is left out, and so are the names if some were changed.
        """
        names = case.vars.keys() - (without or ())
        if not (case.needs(Need.CODE) or any(each.runs_code for each in self._versions)):
            names &= {name for each in self._versions for name in each.variables}
        values = {name: spelled(case.vars[name]) for name in sorted(names)}
        is_renamed = other and not names <= other.vars.keys()
        turns = case.then[: len((other or case).then)]
        results = [case.tool_results, *(turn.tool_results for turn in turns)]
        answers = [[each.as_data() for each in own] for own in results]
        files = [each.sha256 for each in case.attachments]
        rest = canonical([case.history, [turn.input for turn in turns], answers, files])
        return identity_of((sorted(values.values()) if is_renamed else values, rest))

    def _shared_documents(self, case: Case, before: Case) -> set[str]:
        """Names the variables that many cases read from one file, which is still the same file."""
        return {
            name
            for name, new in case.vars.items()
            if isinstance(new, FileText) and isinstance(old := before.vars.get(name), FileText)
            if new.path == old.path and name in self._edited_defaults
        }

    @cached_property
    def _edited_defaults(self) -> set[str]:
        return edited_defaults(self._cases, self._base_cases)

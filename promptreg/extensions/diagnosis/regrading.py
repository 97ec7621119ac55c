"""Spares `log` from grading a reply again, where a commit has left it as it was."""

from typing import Any, NamedTuple, NoReturn

from promptreg.checks.case import Case
from promptreg.checks.transcript import Transcript
from promptreg.run.case_run import Sample
from promptreg.run.job import Job
from promptreg.run.runner import Runner


class _NeedsRequest(Exception):
    pass


class _Hidden:
    """Stands in for a request and its messages, to find out whether a check looks at them."""

    def _refuse(self, *_: object) -> NoReturn:
        raise _NeedsRequest

    __getattr__ = __getitem__ = __iter__ = __len__ = __eq__ = __add__ = __repr__ = _refuse


_HIDDEN: Any = _Hidden()


class _Grade(NamedTuple):
    case: Case
    # All else that the checks could see.
    given: tuple[object, ...]
    sample: Sample


# By a case's id and the number of its sample.
Grades = dict[tuple[str, int], _Grade]


class Regrader(Runner):
    """Takes a grade from `earlier` if the reply is the same, and no check needs the request.

    That is tried and not listed, since even `contains` reads the prompt to tell what is thinking.
    """

    earlier: Grades
    grades: Grades

    async def grade(self, job: Job, transcript: Transcript, number: int = 0) -> Sample:
        case, schema, calls = job.case, job.version.schema, transcript.calls
        if len(calls) != 1 or case.then or job.version.runs_code:
            return await super().grade(job, transcript, number)
        blind = transcript._replace(messages=_HIDDEN, calls=((_HIDDEN, calls[0][1]),))
        given = blind, schema and schema.text, job.config.one_strike
        known = self.earlier.pop((case.id, number), None)
        if not (known and known.case is case and known.given == given):
            if any(check.kind.needs for check in case.checks):
                return await super().grade(job, transcript, number)
            try:
                known = _Grade(case, given, await super().grade(job, blind, number))
            except _NeedsRequest:
                return await super().grade(job, transcript, number)
        if known.sample.status != "error":  # which may be a time limit
            self.grades[case.id, number] = known
        return known.sample._replace(transcript=transcript, calls=calls)

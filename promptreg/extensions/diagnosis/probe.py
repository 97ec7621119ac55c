"""Runs one case on mixtures of two versions, a sample at a time."""

from dataclasses import dataclass, field, replace

from promptreg.checks.transcript import Transcript
from promptreg.extensions.diagnosis.edits import Difference
from promptreg.extensions.diagnosis.search import Edits
from promptreg.reasons import Code
from promptreg.replies.reply import NoReply
from promptreg.run.case_run import CaseRun
from promptreg.run.job import Job
from promptreg.run.runner import Runner
from promptreg.run.sampling import Decided, KOfN
from promptreg.run.subject import fingerprint


@dataclass
class Probe:
    runner: Runner
    # The case on the target.
    job: Job
    difference: Difference
    base: Transcript | None
    _jobs: dict[Edits, Job] = field(default_factory=dict)

    def runs(self, edits: Edits, count: int) -> list[CaseRun] | None:
        """Runs each sample of a mixture. Returns None if it does not render, or is rejected."""
        if edits not in self._jobs:
            self._jobs[edits] = replace(self.job, version=self.difference.mixture(edits), drawn={})
        job = self._jobs[edits]
        if not fingerprint(job.version, job.case):
            return None
        runs = self.runner.run(self._alone(job, number) for number in range(count))
        if any(Code.REJECTED in run.error_codes for run in runs):
            return None  # such as a new model with an old model's setting
        return list(map(require_answer, runs))

    async def _alone(self, job: Job, number: int) -> CaseRun:
        samples = (await self.runner.sample(job, number),)
        decided = KOfN(1, 1).next(samples, ())
        assert isinstance(decided, Decided)
        return await self.runner.grade_against_base(
            self.base, job, CaseRun(decided.outcome, samples)
        )

    def passes(self, edits: Edits, count: int) -> list[bool] | None:
        runs = self.runs(edits, count)
        return None if runs is None else [run.outcome == "pass" for run in runs]


def require_answer(run: CaseRun) -> CaseRun:
    if run.outcome == "error":
        raise NoReply(run.first_error.text, run.first_error.code)
    return run

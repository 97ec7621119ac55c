"""Runs cases. Every command that needs replies builds one Runner."""

from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self, TypeVar

from promptreg.checks import grading
from promptreg.checks.case import Context, Graders, Need
from promptreg.checks.grading import WHOLE_REPLY, CheckResult, worst_status
from promptreg.checks.outcome import BADNESS, PASS, Outcome
from promptreg.checks.transcript import Transcript
from promptreg.replies.live.access import Access, offline_by_environment, storage_folder
from promptreg.replies.live.budget import Budget, Estimate
from promptreg.replies.live.calls import OnReply, Outages, Progress
from promptreg.replies.live.inbox import Inbox
from promptreg.replies.live.run_cache import RunCache
from promptreg.replies.live.scheduler import CallOptions, Scheduler
from promptreg.replies.replies import Replies
from promptreg.replies.reply import NoReply
from promptreg.replies.secrets import STAND_IN
from promptreg.replies.tasks import together
from promptreg.run.case_run import CaseRun, Sample
from promptreg.run.job import Job
from promptreg.run.sampling import Decided, Draw, SamplingRule
from promptreg.run.subject import Subjects
from promptreg.snapshot.repository import Repository
from promptreg.suite.config import Config

T = TypeVar("T")
_FORBIDDING = ("not_contains", "not_regex", "none_of", "python")


class CallLimits(NamedTuple):
    """What a run may call and spend. None leaves a limit as promptreg.yaml has it."""

    offline: bool = False
    dry_run: bool = False
    allow_code: bool = False
    max_calls: int | None = None
    max_cost: float | None = None
    concurrency: int | None = None
    progress: Progress | None = None
    # Someone is waiting for git, so a server that answers no call is soon given up.
    hurried: bool = False

    @property
    def is_offline(self) -> bool:
        return self.offline or offline_by_environment()


class Account(NamedTuple):
    """What a run's calls came to."""

    spent: Budget
    warnings: Sequence[str] = ()
    # For a dry run: the calls that it would make, and why the budget would refuse them.
    plan: Estimate | None = None
    refusal: str = ""


class Runner:
    def __init__(
        self,
        repository: Repository,
        config: Config,
        access: Access,
        limits: CallLimits,
        *,
        store: bool = True,
        on_reply: OnReply | None = None,
        outages: Outages | None = None,
    ) -> None:
        """Sets up the budget and the scheduler. Without `store`, live replies are not cached."""
        budget = Budget(
            config.max_calls if limits.max_calls is None else limits.max_calls,
            config.max_cost if limits.max_cost is None else limits.max_cost,
            config.prices,
        )
        concurrency = limits.concurrency or config.concurrency
        options = CallOptions(
            concurrency,
            config.timeout,
            limits.is_offline,
            limits.dry_run,
            store,
            limits.progress,
            on_reply,
            outages,
            limits.hurried,
        )
        cache = RunCache(storage_folder(repository), access, config.timeout)
        self.scheduler = Scheduler(options, access, budget, cache, Inbox())
        self.subjects = Subjects(self.scheduler, allow_code=limits.allow_code)
        self.limits = limits

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.subjects.close()
        self.scheduler.close()

    def run(self, work: Iterable[Awaitable[T]]) -> list[T]:
        """Runs the coroutines, and returns their results. It is the only call that blocks."""
        return self.scheduler.run(work)

    def account(self) -> Account:
        budget, planned = self.scheduler.budget, self.scheduler.planned.values()
        if self.limits.dry_run:
            return Account(budget, (), budget.estimate(planned), budget.refusal(planned) or "")
        return Account(budget, self.scheduler.warnings)

    def graders(self, config: Config) -> Graders:
        allowed = self.limits.allow_code
        return Graders(config.judge, config.embeddings, config.timeout, allowed, config.one_strike)

    async def case(self, rule: SamplingRule, target: Job) -> CaseRun:
        decided, samples, _ = await self.draw(rule, target, target)
        return CaseRun(decided.outcome, tuple(samples), decided.flaky)

    async def draw(
        self, rule: SamplingRule, target: Job, base: Job
    ) -> tuple[Decided, list[Sample], list[Sample]]:
        now: list[Sample] = []
        before: list[Sample] = []
        while isinstance(step := rule.next(now, before), Draw):
            work = [self.sample(target, len(now) + n) for n in range(step.target)]
            work += (self.sample(base, len(before) + n) for n in range(step.base))
            drawn = await together(work) if len(work) > 1 else [await work[0]]
            now += drawn[: step.target]
            before += drawn[step.target :]
        return step, now, before

    async def first_samples(self, job: Job, count: int) -> list[Sample]:
        if count == 1:
            return [await self.sample(job, 0)]
        return await together(self.sample(job, number) for number in range(count))

    async def sample(self, job: Job, number: int) -> Sample:
        if number not in job.drawn:
            sample = await self._worst_sample(job, number)
            if job.reference and sample.status == "fail" and not sample.is_final:
                before = await self.sample(job.reference, number)
                sample = sample._replace(is_final=sample.fails_on_replies_of(before))
            job.drawn[number] = sample
        return job.drawn[number]

    async def transcript(self, job: Job, number: int) -> Transcript:
        """Draws a sample that is not graded. Raises NoReply."""
        replies = Replies(self.scheduler, job.stores)
        return await self.subjects.of(job.version).run(job.case, number, replies)

    async def _worst_sample(self, job: Job, number: int) -> Sample:
        """Draws and grades a sample. Where a merge left several replies, it returns the worst."""
        predict_calls = partial(grading.follow_ups, job.case, self.graders(job.config))
        replies = Replies(self.scheduler, job.stores, predict_calls)
        candidates = []
        while replies.choice < replies.choices:
            try:
                transcript = await self.subjects.of(job.version).run(job.case, number, replies)
            except NoReply as error:
                return Sample(None, [CheckResult(WHOLE_REPLY, grading.no_reply(error))], "error")
            candidates.append(await self.grade(job, transcript, number))
            replies.choice += 1
        return candidates[0] if len(candidates) == 1 else max(candidates, key=_badness)

    def _context(self, job: Job, transcript: Transcript, base: Transcript | None = None) -> Context:
        replies = Replies(self.scheduler, job.stores)
        return Context(job.case, transcript, self.graders(job.config), replies, base)

    async def grade(self, job: Job, transcript: Transcript, number: int = 0) -> Sample:
        context = self._context(job, transcript)
        context.sample = number
        results = await grading.grade(job.version.schema, context)
        if STAND_IN.search(transcript.output.text):
            results = [await self._with_secrets(each, context) for each in results]
        calls = (*transcript.calls, *context.consulted)
        status = worst_status(results)
        final = status == "fail" and any(each.is_final(job.config.one_strike) for each in results)
        return Sample(transcript, results, status, calls, final or transcript.is_final)

    async def _with_secrets(self, result: CheckResult, context: Context) -> CheckResult:
        """Fails a check that passes only because a secret in the reply was hidden."""
        check, output = result.check, context.transcript.output
        if not check or result.outcome != PASS or check.kind.name not in _FORBIDDING:
            return result
        if any(each.kind.request for each in check.walk()):
            return result  # a judge must not be shown it
        revealed = output._replace(text=self.scheduler.access.secrets.reveal(output.text))
        transcript = context.transcript._replace(output=revealed)
        if (await check.outcome(replace(context, transcript=transcript))).status != "fail":
            return result
        why = f"`{check.kind.name}` fails on the secret that is hidden in the reply"
        return result._replace(outcome=Outcome("warn" if check.soft else "fail", why))

    async def grade_against_base(self, base: Transcript | None, job: Job, run: CaseRun) -> CaseRun:
        """Returns `run` with the checks that need the base applied to its deciding sample.

        They come after sampling, which must depend on the target alone so that it can be recorded.
        """
        if not run.was_checked or run.unreliable or not job.case.needs(Need.BASE):
            return run
        deciding = run.deciding_sample
        assert deciding and deciding.transcript
        context = self._context(job, deciding.transcript, base)
        results = deciding.results + await grading.grade_against_base(context)
        graded = deciding._replace(results=results, status=worst_status(results))
        samples = tuple(graded if sample is deciding else sample for sample in run.samples)
        if graded.status in ("fail", "error"):
            return CaseRun("fail" if graded.status == "fail" else "error", samples)
        return run._replace(samples=samples)


def _badness(sample: Sample) -> tuple[object, ...]:
    """Ranks a sample. The reply breaks a tie, so the order of recorded lines does not matter."""
    return BADNESS[sample.status], sample.is_final, sample.transcript and sample.transcript.output

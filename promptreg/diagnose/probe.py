"""Runs one case on mixtures of two versions, a sample at a time."""

import re
from dataclasses import dataclass, field
from functools import partial

from promptreg.diagnose.edits import Difference
from promptreg.diagnose.search import Edits
from promptreg.gate.trial import Bench, Sampler, Trial, first_key
from promptreg.replies.reply import NoReply, Reply
from promptreg.suite.case_format import Case

_REJECTED = re.compile(r"answered (400|422):")


@dataclass
class Probe:
    bench: Bench
    difference: Difference
    case: Case
    base_reply: Reply | None
    _samplers: dict[Edits, Sampler | None] = field(default_factory=dict)

    def trials(self, edits: Edits, count: int) -> list[Trial] | None:
        """None for a mixture that does not render, or that the server rejects."""
        if edits not in self._samplers:
            version = self.difference.mixture(edits)
            renders = first_key(version, self.case)
            self._samplers[edits] = Sampler(self.bench, version, self.case) if renders else None
        sampler = self._samplers[edits]
        if sampler is None:
            return None
        (samples,) = self.bench.lookup.desk.resolve([partial(sampler.samples, count)])
        trials = [Trial.of([each], 1).against_base(self.case, self.base_reply) for each in samples]
        errors = (reason for each in trials if each.outcome == "error" for reason in each.reasons)
        if any(map(_REJECTED.search, errors)):
            return None  # such as a new model with an old model's setting
        return [require_answer(trial) for trial in trials]

    def passes(self, edits: Edits, count: int) -> list[bool] | None:
        trials = self.trials(edits, count)
        return None if trials is None else [trial.outcome == "pass" for trial in trials]


def require_answer(trial: Trial) -> Trial:
    if trial.outcome == "error":
        raise NoReply(trial.reasons[0])
    return trial

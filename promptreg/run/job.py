"""What the Runner is given."""

from dataclasses import dataclass, field

from promptreg.checks.case import Case
from promptreg.prompts.version import Version
from promptreg.replies.replies import Stores
from promptreg.run.case_run import Sample
from promptreg.suite.config import Config


@dataclass(slots=True, eq=False)
class Job:
    """One case on one version."""

    version: Version
    case: Case
    config: Config
    stores: Stores
    # How many must-pass cases the version has. An appeal asks for more evidence among many.
    must_pass_count: int = 0
    # For an application, the base on stored replies. It shows when code alone causes a failure.
    reference: "Job | None" = None
    # The samples graded so far, by number, so that a second rule can go on from them.
    drawn: dict[int, Sample] = field(default_factory=dict)

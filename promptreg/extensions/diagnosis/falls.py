"""What the gate says of a fall that is spread over a version's cases."""

from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.remarks import Remark
from promptreg.gate.verdict.result import Tally
from promptreg.gate.verdict.suite_rules import WholeRun, across_cases


def about_falls(version: ComparedVersion) -> list[Remark]:
    """Returns a block for each fall, and an error or a warning for each that is in doubt."""
    run = WholeRun(version, Tally.of_outcomes([]), (), is_filtered=False)
    return list(across_cases(run))

"""The runs behind a case's result, for a report that shows more than the JSON report holds."""

from promptreg.gate.compared import ComparedCase
from promptreg.gate.pairs import VersionPair


class Evidence:
    """It only points at what the run already holds, so a report that ignores it costs nothing."""

    __slots__ = ("compared", "versions")

    def __init__(self, versions: VersionPair, compared: ComparedCase) -> None:
        self.versions = versions
        self.compared = compared

    def __deepcopy__(self, memo: object) -> "Evidence":
        """Nothing in it changes, and `dataclasses.asdict` of a result must not copy a project."""
        return self

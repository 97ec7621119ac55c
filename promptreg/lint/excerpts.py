"""The line that a finding shows."""

from promptreg import extension_table
from promptreg.lint import secrets
from promptreg.parsing.findings import Place
from promptreg.suite.loading import Suite

_WIDTH = 160


class Excerpts:
    def __init__(self, suite: Suite) -> None:
        rows = filter(None, (section.excerpts for section in suite.config.sections))
        self._narrowers = [extension_table.load(row)(suite) for row in rows]

    def at(self, place: Place) -> str:
        (line, column), lines = place.position, place.source.lines
        written = lines[line - 1] if line <= len(lines) else ""
        for narrow in self._narrowers if written else ():
            written = narrow(place, written)
        written = secrets.redact(written)
        if len(written) <= _WIDTH:
            return written
        start = max(0, column - _WIDTH // 4) if column < len(written) else 0
        return ("..." if start else "") + written[start : start + _WIDTH] + "..."

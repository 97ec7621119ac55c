"""Reading a project's recordings."""

import json

from tests.support.project import RECORDINGS

COUNTING_ROLES = ("appeal", "steadiness", "pairs")
# How many samples `record` draws of a passing must-pass case that it has not seen before.
STEADINESS_SAMPLES = 5


def _rows(project, path):
    rows = map(json.loads, filter(None, project.read(path).splitlines()))
    return [row for row in rows if "format" not in row]


def lines_in(project, path=RECORDINGS):
    """Returns the lines that hold a reply."""
    return [row for row in _rows(project, path) if row["role"] not in COUNTING_ROLES]


def counts_in(project, path=RECORDINGS):
    """Returns the lines that hold no reply."""
    return [row for row in _rows(project, path) if row["role"] in COUNTING_ROLES]


def as_first_released(project):
    """Takes the blank lines out, which the first release did not write."""
    rows = filter(str.strip, project.read(RECORDINGS).splitlines(keepends=True))
    project.write(RECORDINGS, "".join(rows))


def replies_to(project, case_id, path=RECORDINGS):
    return [line["text"] for line in lines_in(project, path) if line["case"] == case_id]


def cases_in(project, path=RECORDINGS):
    return sorted(line["case"] for line in lines_in(project, path))

"""Reading a project's recordings."""

import json

from tests.support.project import RECORDINGS


def lines_in(project, path=RECORDINGS):
    rows = map(json.loads, filter(None, project.read(path).splitlines()))
    return [row for row in rows if "format" not in row]


def as_first_released(project):
    """Takes the blank lines out, which the first release did not write."""
    rows = filter(str.strip, project.read(RECORDINGS).splitlines(keepends=True))
    project.write(RECORDINGS, "".join(rows))


def replies_to(project, case_id, path=RECORDINGS):
    return [line["text"] for line in lines_in(project, path) if line["case"] == case_id]


def cases_in(project, path=RECORDINGS):
    return sorted(line["case"] for line in lines_in(project, path))

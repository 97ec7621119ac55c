"""Reading a project's recordings."""

import json

from tests.support.project import RECORDINGS


def cases_in(project, path=RECORDINGS):
    return [json.loads(line)["case"] for line in project.read(path).splitlines()[1:]]

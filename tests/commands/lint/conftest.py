import pytest

from tests.support.lint import checks
from tests.support.project import SYSTEM


@pytest.fixture
def lint(project, no_sockets):
    def lint(files):
        start = {"prompt/model.yaml": "model: gpt-6-luna", SYSTEM: "Be helpful."}
        project.write_all(start | checks("not_contains: sorry") | files)
        no_sockets()
        return project.json("lint")

    return lint

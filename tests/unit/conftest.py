import pytest

from tests.support.project import Project


@pytest.fixture
def project(tmp_path):
    """A plain folder: `Project` runs `git init` only in a folder that it had to make."""
    return Project(tmp_path)

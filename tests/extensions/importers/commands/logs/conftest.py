import pytest

from tests.support.logs import tickets


@pytest.fixture
def desk(project, server):
    return tickets(project, server)

import pytest

from tests.support.apps import Helpdesk


@pytest.fixture
def app(project, server):
    """An agent with two passing must-pass cases, not yet committed."""
    return Helpdesk(project, server)

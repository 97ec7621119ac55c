import pytest

from tests.support.hostile import HOSTILE, HOSTILE_ID
from tests.support.project import CASES, SYSTEM, case


@pytest.fixture
def hostile(project, server):
    server.answer = lambda call: HOSTILE if "New" in call.system else "fine"
    project.set_up(server).write(
        "tests/fixtures/a.json", case("fine", id=HOSTILE_ID, category="<i>'\"", input="<u>")
    )
    (project.path / CASES).unlink()
    project.check()
    project.save().write(SYSTEM, "New.\n</pre><script>alert(1)</script>\n\n```\n::error::owned\n")
    return project


@pytest.fixture
def mixed(project, server):
    cases = [
        case("returns", category="orders"),
        case("prices", severity="low"),
        case("later", skip="not yet"),
    ]
    project.set_up(
        server, [*cases, case("refunds", category="money"), case("fixed", severity="high")]
    )
    project.write(SYSTEM, "IGNORE fixed\n")
    project.check()
    project.save().write(SYSTEM, "IGNORE refunds\nIGNORE prices\n")
    return project

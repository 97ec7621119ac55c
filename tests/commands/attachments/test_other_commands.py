"""Every command that asks the model about a case sends its files."""

import pytest

from tests.support.attachments import bookkeeper, files_in, png, reading_bot, receipt
from tests.support.project import CASES, SYSTEM


@pytest.fixture
def recorded(project, server):
    judge = {"model": "judge", "base_url": server.url}
    checks = [{"equals": "I read total 12."}, {"rubric": "Is right."}]
    bookkeeper(project, server, receipt(checks=checks), judge=judge).run("record")
    server.answer = lambda call: "No." if "SHUT" in call.system else reading_bot(call)
    server.take()
    return project.save()


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("blame", "+ SHUT"),
        ("coverage", "system.md"),
        ("check --model other", "other"),
        ("accept receipt --update", "receipt"),
        ("try receipt --reply Twelve", "rubric"),
    ],
)
def test_each_call_holds_the_image(recorded, server, command, says):
    recorded.write(SYSTEM, "Be kind.\n\nBe helpful.\n" + "\nSHUT\n" * (command != "coverage"))
    ran = recorded.run(*command.split())
    assert ran.says(says), ran.output
    assert {tuple(files_in(call)) for call in server.calls} == {(png("total 12"),)}, ran.output
    assert "files/receipt.png" in recorded.read(CASES)

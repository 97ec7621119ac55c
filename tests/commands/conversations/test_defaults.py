"""Which turns a file's default checks hold for."""

import pytest

from tests.support.agent import and_eight, helpdesk, where
from tests.support.project import CASES, SYSTEM


@pytest.mark.parametrize("check", [{"not_contains": "who knows"}, {"not_regex": "Who kn.ws"}])
def test_text_that_the_defaults_forbid_is_forbidden_in_every_turn(project, server, check):
    helpdesk(project, server)
    conversation = where(then=and_eight({"tool_call": "track"}))
    defaults = {"checks": [check, {"contains": "shipped"}]}
    project.write(CASES, {"defaults": defaults, "cases": [conversation]})
    assert project.check("--strict").code == 0
    project.save().write(SYSTEM, "VAGUE\n")
    report = project.changed()
    assert report.blocking == ["where"] and "turn 2" in report.case("where")["reasons"][0]

"""`blame`, `coverage` and `log` come to the gate's verdict on the same replies."""

import pytest

from tests.support.cases import many
from tests.support.noisy import at_first_only, one_in, scripted, slipping
from tests.support.project import SYSTEM, case


def guard_of_the_old_line(project, server):
    """Has the model answer a prompt that lacks the old line as it answers the new one."""
    answer = server.answer

    def as_scripted(call):
        call.messages[0]["content"] = "Old." if "Old." in call.system else "New."
        return answer(call)

    server.answer = as_scripted
    project.write(SYSTEM, "# Rules\n\nOld.\n")
    report = project.json("coverage")
    assert report.code == 0
    ((instruction,),) = (version["instructions"] for version in report["versions"])
    return instruction["guarded_by"]


@pytest.mark.parametrize(
    ("fields", "now", "blocks"),
    [
        ({"samples": 5, "min_pass": 4}, "n", True),
        ({"samples": 5, "min_pass": 4}, "ynny", False),
        ({"samples": 5, "min_pass": 4}, "ny", False),
        ({}, "ny", False),
        ({}, "nnyyyn", True),
    ],
)
def test_one_case(project, server, fields, now, blocks):
    scripted(project, server, "y", now, [case("a", **fields), case("b")])
    assert project.check().code == blocks
    blamed = project.json("blame")
    assert blamed.code == 0 and ("No case regressed." in blamed["notes"]) != blocks
    project.run("record", "--offline")
    assert project.save().json("log")["points"][0]["score"] == (0.5 if blocks else 1)
    assert guard_of_the_old_line(project, server) == ("a" if blocks else None)


@pytest.mark.parametrize(("slips", "blocks"), [(one_in(4), True), (at_first_only, False)])
def test_a_fall_across_cases(project, server, slips, blocks):
    fall = "prompt/v1 has become less reliable: its must-pass cases passed 100% of 35 samples"
    assert slipping(project, server, many(12), slips).run("check").says(fall) == blocks
    server.take()
    blamed = project.run("blame")
    assert blamed.code == 0 and not server.calls
    assert (blamed.says(fall), blamed.says("No case regressed")) == (blocks, not blocks)
    project.run("record", "--offline")
    commit = project.save().git("rev-parse", "--short=7", "HEAD")
    project.write("tests/fixtures/more.yaml", [case("t21")])
    project.run("record")
    notes = project.save().json("log")["notes"]
    assert notes == [f"At {commit}, {fall} before, 74% now."] * blocks
    assert guard_of_the_old_line(project, server) == ("t0" if blocks else None)


def test_blame_says_so_if_the_pairs_cannot_be_had(project, server):
    slipping(project, server, many(12), one_in(4)).check("--max-calls", "60")
    ran = project.run("blame", "--offline")
    assert ran.code == 3 and ran.says("more steady cases failed at first than chance explains")

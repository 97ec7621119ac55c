"""The score rules: `max_score_drop` and `min_score`."""

import pytest

from tests.support.cases import ignoring, low
from tests.support.project import SYSTEM, case


@pytest.mark.parametrize(
    ("lost", "limit", "code"),
    [(1, 0.01, 0), (1, 0, 1), (2, 0.1, 0), (3, 0.1, 1), (6, 0.3, 0), (7, 0.3, 1)],
)
def test_score_drop(project, server, lost, limit, code):
    project.set_up(server, low(20), max_score_drop=limit).check()
    project.save().write(SYSTEM, ignoring(*(f"t{n}" for n in range(lost))))
    report = project.changed()
    assert report.code == code
    assert f"got worse in {lost} of 20 cases" in " ".join(report["blocks" if code else "warnings"])


def test_fixes_offset_losses_and_are_fetched_only_when_they_matter(project, server):
    project.set_up(server, low(10)).write(SYSTEM, ignoring("t0", "t1", "t2"))
    project.save().write(SYSTEM, ignoring("t3"))
    assert project.changed().code == 0
    assert len(server.take()) == 10
    project.write(SYSTEM, ignoring("t3", "t4", "t5"))
    assert project.changed().code == 0
    assert len(server.take()) == 20


def test_a_loss_is_a_share_of_the_must_pass_cases_too(project, server):
    steady = [case(f"must{number}") for number in range(24)]
    project.set_up(server, [*low(6), *steady], max_score_drop=0.1).run("record")
    server.take()
    project.save().write(SYSTEM, ignoring("t0", "t1", "t2"))
    assert project.changed().code == 0
    assert len(server.take()) == 30


def test_min_score_is_held_against_all_cases(project, server):
    project.set_up(server, low(4), min_score=0.75).write(SYSTEM, ignoring("t0"))
    assert project.changed().code == 0
    project.save().write(
        "tests/fixtures/new.yaml", case("new", severity="low", checks=[{"contains": "no"}])
    )
    assert project.changed()["blocks"] == ["prompt/v1 passes 3 of 5, under `min_score` (0.75)"]
    filtered = project.changed("--case", "new")
    assert filtered.code == 0
    assert "does not apply `min_score`" in filtered["notes"][0]


def test_errors_never_raise_the_score(project, server):
    def stall(handler):
        server.stopping.wait(30)

    project.set_up(server, low(4), min_score=0.9)
    project.check("--case", "t0")
    project.append("promptreg.yaml", "timeout: 2\n")
    server.answer = lambda call: stall
    ran = project.run("check")
    assert ran.code == 3
    assert ran.says("1 passed, 3 errors of 4")

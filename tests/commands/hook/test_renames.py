"""A new name for a case or a prompt neither hides a loss nor makes an old failure new."""

import pytest

from tests.support.project import CASES, RECORDINGS, SYSTEM, case
from tests.support.team import TOPICS, Team, push_unchecked, reword

LOSING_THREE = "".join(f"IGNORE {topic}\n" for topic in TOPICS[:3])


def cases_named(ids, **fields):
    return [case(topic, id=name, **fields) for topic, name in zip(TOPICS, ids, strict=True)]


def name_the_prompt(project, name):
    for old, new in (("prompt/v1", f"prompt/{name}"), (CASES, f"tests/fixtures/{name}")):
        (project.path / new).mkdir()
        project.git("mv", old, new)


@pytest.mark.parametrize("ids", ["wxyz", "bcde", "dcba"])
def test_new_ids_hide_no_loss(project, server, ids):
    project.set_up(server, cases_named("abcd", severity="medium")).save()
    project.write_all({SYSTEM: LOSING_THREE, CASES: cases_named(ids, severity="medium")})
    assert "got worse in 3 of 4" in project.changed()["blocks"][0]


def test_an_old_failure_under_a_new_id_is_still_old(project, server):
    project.set_up(server, cases_named("abcd")).write(SYSTEM, "IGNORE refunds\n")
    project.save().write(CASES, cases_named("xbcd"))
    report = project.changed()
    assert report.code == 0
    assert report.by_id("change") == {"x": "unchanged"}
    assert not report.warns("removed")


def test_a_copy_of_an_old_failure_is_new(project, server):
    project.set_up(server, cases_named("abcd")).write(SYSTEM, "IGNORE refunds\n")
    project.save().write(CASES, [case("refunds", id="copy"), *cases_named("abcd")])
    assert project.changed().blocking == ["copy"]


def test_a_renamed_case_leaves_no_recording_under_its_old_id(project, server):
    project.set_up(server, cases_named("abcd"), stage_recordings=True).run("record")
    project.save().run("install")
    project.write(CASES, cases_named("xbcd"))
    assert project.commit().code == 0
    assert '"case": "x"' in project.read(RECORDINGS)
    assert '"case": "a"' not in project.read(RECORDINGS)


def test_a_new_name_for_the_prompt_hides_no_loss(project, server):
    project.set_up(server, cases_named("abcd", severity="medium")).save().write(
        SYSTEM, LOSING_THREE
    )
    name_the_prompt(project, "support")
    assert "got worse in 3 of 4" in project.changed()["blocks"][0]


def test_an_old_failure_of_a_renamed_prompt_is_still_old(shop):
    shop.write(SYSTEM, "IGNORE refunds\n")
    name_the_prompt(shop.save(), "support")
    report = shop.changed()
    assert report.code == 0
    assert not report.warns("removed")


def test_a_prompt_with_other_cases_is_no_rename(shop):
    name_the_prompt(shop.save(), "sales")
    shop.write("tests/fixtures/sales/cases.yaml", [case("refunds"), case("sizes"), case("prices")])
    assert shop.changed().warns("3 must-pass cases removed")


def test_a_merge_inherits_the_failure_of_a_case_that_it_has_renamed(tmp_path, server):
    team = Team(tmp_path, server)
    first, second = team.start(), team.clone()
    push_unchecked(reword(first, "One.", "IGNORE refunds"))
    second.write(CASES, cases_named("abcd", severity="critical"))
    ran = second.save().sh("git pull -q --no-rebase --no-edit && git push -q")
    assert ran.code == 0, ran.output

"""A failure blocks only if the base, asked again, does better."""

import json
import random

import pytest

from tests.support.cases import many
from tests.support.noisy import scripted, shallow_replay
from tests.support.project import CASES, RECORDINGS, ROOT, SYSTEM, Project, case
from tests.support.server import Server
from tests.support.tables import row, table

LUCKY = "ynnynnynnnn"


def test_a_steady_case_that_now_always_fails_is_blocked_in_11_calls(project, server):
    ran = scripted(project, server, "y", "n").run("check")
    assert ran.code == 1
    assert ran.says("passed 5 of 5 before, 0 of 6 now")
    # The base's first five samples are in the cache, from `record`.
    assert [call.user for call in server.calls].count("a") == 11 - 4


def test_passes_lift_the_block(project, server):
    report = scripted(project, server, "y", "ny").check()
    assert report.code == 0
    assert report.case("a")["flaky"]
    assert (report.case("a")["passes"], report.case("a")["samples"]) == (2, 3)


def test_a_case_that_passed_by_luck_is_excused(project, server):
    ran = scripted(project, server, LUCKY, "n").run("check")
    assert ran.code == 0
    assert ran.says("UNRELIABLE a")
    assert ran.says("was already unreliable: 2 of 6 before this edit")
    assert ran.says("guards nothing until it is repaired")


def test_unreliable_cases_past_the_first_five_are_explained_in_one_line(project, server):
    cases = [case("a") | {"id": f"a{number}"} for number in range(7)]
    ran = scripted(project, server, LUCKY, "n", cases).run("check")
    assert ran.says("UNRELIABLE a5, a6 (often failed before this change too)")


@pytest.mark.parametrize("keeps_recordings", [True, False])
def test_an_unreliable_case_is_named_on_every_run_until_repaired(project, server, keeps_recordings):
    scripted(project, server, LUCKY, "n")
    if keeps_recordings:
        project.run("record")
    else:
        project.git("rm", "-qr", "tests/recordings")
    project.changed()
    project.save()
    again = project.check()
    assert again.code == 0
    assert again.case("a")["unreliable"]
    project.write("tests/fixtures/more.yaml", [case("c")])
    assert project.changed().warns("has unreliable cases, which guard nothing: a")

    project.write(CASES, [case("a", checks=[{"contains": "No"}]), case("b")])
    project.run("record" if keeps_recordings else "check")
    project.save().write("tests/fixtures/more.yaml", [case("d")])
    assert not project.changed().warns("unreliable")


def test_an_excused_case_is_appealed_again_at_the_next_edit(project, server):
    scripted(project, server, LUCKY, "n").run("record")
    project.save().write(SYSTEM, "Newer.")
    report = project.check()
    assert report.code == 0
    assert report.case("a")["excuse"] == "was already unreliable: 0 of 5 before this edit"


def test_an_excuse_from_an_older_base_does_not_cover_undoing_a_repair(project, server):
    scripted(project, server, LUCKY, "n").run("record")
    project.save().write(SYSTEM, "Repaired.")
    excusing = server.answer
    server.answer = lambda call: call.user if call.system == "Repaired." else excusing(call)
    project.run("record")
    project.save().write(SYSTEM, "New.")
    assert project.run("check").says("passed 5 of 5 before")


def test_a_slide_in_two_commits_is_blocked_against_the_steady_start(project, server):
    scripted(project, server, LUCKY, "n").write(SYSTEM, "Steady.")
    sliding = server.answer
    server.answer = lambda call: call.user if call.system == "Steady." else sliding(call)
    for text in ("Steady.", "Old.", "New."):
        project.write(SYSTEM, text)
        project.run("record")
        assert project.changed().code == 0
        project.save()
    assert project.check("--base", "HEAD~2").blocking == ["a"]


def test_an_excuse_that_no_recording_holds_warns(project, server):
    scripted(project, server, LUCKY, "n").git("rm", "-qr", "tests/recordings")
    assert project.check().warns("only this clone's cache knows")


def test_an_unreliable_case_that_is_edited_fails_but_has_not_regressed(project, server):
    scripted(project, server, LUCKY, "n").run("record")
    project.save().write(CASES, [case("a", checks=[{"contains": "is a"}])])
    ran = project.run("check")
    assert ran.says("1 must-pass case failed")
    assert ran.says("an edited case has to pass")


def test_blame_names_no_line_when_the_appeal_cannot_be_finished(project, server):
    assert scripted(project, server, "y", "n").json("blame", "a", "--max-calls", "5").code == 3


@table(
    row("new", cases=[case("a", id="other", checks=[{"contains": "is a"}])]),
    row("edited", cases=[case("a", checks=[{"contains": "is a"}])]),
    row("given samples of its own", cases=[case("a", samples=3)]),
)
def test_such_a_case_gets_no_appeal(project, server, cases):
    scripted(project, server, LUCKY, "n").write(CASES, cases)
    assert project.check().code == 1
    assert len(server.calls) == 3


def test_editing_the_checks_voids_a_recorded_appeal(project, server):
    scripted(project, server, LUCKY, "n").run("record")
    project.save().write(CASES, [case("a", checks=[{"contains": "is a"}])])
    assert project.check("--offline").blocking == ["a"]


def test_an_appeal_that_runs_out_of_budget_leaves_the_block(project, server):
    ran = scripted(project, server, LUCKY, "n").run("check", "--max-calls", "6")
    assert ran.code == 1
    assert ran.says("the appeal could not be finished")
    assert ran.says("pass --max-calls")


def test_an_appeal_that_cannot_be_had_offline_names_what_finishes_it(project, server):
    scripted(project, server, LUCKY, "n").save()
    project.run("record")
    ran = project.save().run("check", "--offline", "--base", "HEAD~2")
    assert ran.code == 1
    assert project.sh(ran.advised_command).code == 0
    assert shallow_replay(project.save()).code == 0


def test_a_refreshed_reply_that_fails_is_not_excused_by_its_own_samples(project, server):
    scripted(project, server, "y", "y").write(SYSTEM, "Old.")
    server.answer = lambda call: "No." if call.user == "a" else call.user
    assert project.check("--refresh").blocking == ["a"]
    project.run("record", "--refresh")
    assert project.changed().blocking == ["a"]


def test_samples_from_before_a_refresh_lift_no_later_failure(project, server):
    scripted(project, server, "y", "y").write(SYSTEM, "Old.")
    project.run("record", "--samples", "12")
    project.save()
    server.answer = lambda call: "No." if call.user == "a" else call.user
    project.run("record", "--refresh")
    assert project.changed().blocking == ["a"]


def test_refresh_counts_the_samples_that_record_stored(project, server):
    scripted(project, server, LUCKY, "n").write(SYSTEM, "Old.")
    project.run("record", "--samples", "12")
    project.run("record")
    server.answer = lambda call: "No." if call.user == "a" else call.user
    report = project.save().check("--refresh")
    assert report.code == 0
    assert report.case("a")["unreliable"]


def test_200_broken_cases_are_blocked_within_400_calls(project, server):
    server.answer = lambda call: "No." if call.system == "New." else call.user
    project.set_up(server, many(200)).save().write(SYSTEM, "New.")
    report = project.check()
    assert report.code == 1
    assert len(server.calls) <= 400
    assert report["errors"] == []
    assert sum("failed once" in each["reasons"][-1] for each in report["cases"]) == 192


def test_cases_that_share_one_flaky_request_all_finish(project, server):
    twins = [case("a", id=f"twin{number}") for number in range(300)]
    assert scripted(project, server, "y", "nnny", twins).check().code == 0


def losing(project, server, before, now):
    """Two of four cases that are not must-pass fail their first sample."""
    cases = [
        case("a", id="one"),
        case("a", id="two", checks=[{"contains": "is a"}]),
        case("b"),
        case("c"),
    ]
    cases = [each | {"severity": "medium"} for each in cases]
    return scripted(project, server, before, now, cases, min_score=0.5)


@table(
    row("steady before", before="y", now="n", code=1),
    row("lifted at once", before="y", now="ny", code=0),
    row("lifted later", before="y", now="nnny", code=0),
    row("unreliable before", before=LUCKY, now="n", code=0),
)
def test_a_loss_that_would_block_is_appealed(project, server, before, now, code):
    live = losing(project, server, before, now).check()
    assert live.code == code
    project.run("record", "--offline")
    clone = project.save().clone("ci")
    replay = clone.check("--offline", "--base", "HEAD~1")
    assert replay.code == code
    assert replay.by_id("outcome") == live.by_id("outcome")


def test_a_loss_that_cannot_be_appealed_stands(project, server):
    assert losing(project, server, "y", "ny").check("--max-calls", "3").code == 1


def test_a_small_loss_is_not_appealed(project, server):
    cases = [case("a", severity="low"), case("b")]
    assert scripted(project, server, "y", "n", cases).check().warns("got worse in 1")
    assert len(server.calls) == 2


@table(
    row("flaky", now="nnny", before="y", score=1.0, pytest_says="2 passed"),
    row("unreliable", now="n", before=LUCKY, score=0.5, pytest_says="1 passed, 1 xfailed"),
)
def test_every_command_reaches_the_gates_verdict(project, server, before, now, score, pytest_says):
    scripted(project, server, before, now)
    assert project.json("blame", "a")["causes"] == []
    assert project.sh("pytest -q --promptreg -p no:cacheprovider").says(pytest_says)
    project.run("record")
    assert project.save().json("log")["points"][0]["score"] == score
    assert "guarding nothing: a" in project.json("coverage")["notes"][0]
    project.write_all({SYSTEM: "Old.", "prompt/v2/system.md": "New."})
    project.write("prompt/v2/model.yaml", "seed: 0")
    assert project.json("compare", "v1", "v2").code == 0


def test_a_file_has_format_3_with_or_without_a_count(project, server):
    def format_written():
        return json.loads(project.read(RECORDINGS).splitlines()[0])["format"]

    scripted(project, server, LUCKY, "n", [case("a", severity="low")]).run("record")
    assert format_written() == 3
    project.write(CASES, [case("b")])
    project.run("record")
    assert format_written() == 3


@table(row("as steady as before", now="yynyny", code=0), row("broken", now="n", code=1))
def test_a_case_with_samples_of_its_own_is_weighed_too(project, server, now, code):
    scripted(project, server, "y", now, [case("a", samples=5, min_pass=4)])
    assert project.check().code == code
    project.run("record", "--offline")
    assert shallow_replay(project.save()).code == code


@table(row("far under", now="yyynn" * 6, code=1), row("one slip", now="nny", code=0))
def test_a_clear_fall_under_min_pass_blocks(project, server, now, code):
    scripted(project, server, "y", now, [case("a", samples=10, min_pass=9)])
    assert project.check().code == code


def test_an_unreliable_case_does_not_hide_a_check_that_now_always_fails(project, server):
    scripted(project, server, "y", "y", [case("a", checks=[{"contains": t} for t in ("is", "a")])])
    server.answer = lambda call: "No." if call.system == "New." else "a"
    project.run("cache", "clear")
    assert project.check().blocking == ["a"]
    project.run("record", "--offline")
    assert shallow_replay(project.save()).blocking == ["a"]


def test_a_base_that_has_drifted_since_it_was_cached_blames_no_edit(project, server):
    scripted(project, server, "y", "y")
    server.answer = lambda call: "No." if call.user == "a" else call.user
    report = project.check()
    assert report.code == 0 and report.case("a")["unreliable"]


@table(row("it was steady", first="y", code=1), row("it was lucky", first="yyyyyn", code=0))
def test_an_excuse_is_not_replayed_against_a_base_that_was_steady(project, server, first, code):
    scripted(project, server, first, "n")
    answer = server.answer
    server.answer = lambda call: (
        ("No." if call.body["seed"] else call.user) if call.system == "Middle." else answer(call)
    )
    for text in ("Middle.", "New."):
        project.write(SYSTEM, text)
        project.run("record")
        assert project.changed().code == 0
        project.save()
    ran = project.clone("ci").run("check", "--offline", "--base", "HEAD~2")
    assert ran.code == 1 and project.sh(ran.advised_command).code == 0
    assert project.save().clone("again").check("--offline", "--base", "HEAD~3").code == code


def test_an_ending_that_its_counts_do_not_bear_out_is_not_believed(project, server):
    scripted(project, server, "y", "n").run("record")
    edited = project.read(RECORDINGS).replace('"ending": "regressed"', '"ending": "unreliable"')
    assert edited != project.read(RECORDINGS)
    project.write(RECORDINGS, edited)
    assert shallow_replay(project.save()).blocking == ["a"]


def test_a_case_that_was_not_looked_into_is_not_called_regressed(project, server):
    scripted(project, server, "y", "y", many(20))
    server.answer = lambda call: "No." if call.system == "New." else call.user
    changes = {(each["samples"] > 1, each["change"]) for each in project.check()["cases"]}
    assert changes == {(True, "regressed"), (False, None)}


def test_a_project_stored_in_format_2_replays(project):
    """This pins the key of an appeal, and the fields of its lines."""
    golden = ROOT / "tests/golden/format-2"
    for file in golden.rglob("*.*"):
        project.write(str(file.relative_to(golden)), file.read_bytes())
    report = project.check("--offline")
    assert report.code == 0
    assert report.by_id("flaky") == {"steady": False, "flaky": True, "unreliable": False}
    assert report.case("unreliable")["unreliable"]
    assert project.run("record", "--offline").says("up to date")


@pytest.mark.parametrize("seed", range(8))
def test_a_live_run_and_its_replay_in_a_shallow_clone_agree(tmp_path, seed):
    rng = random.Random(seed)
    rates = {}

    def answer(call):
        coin = random.Random(f"{seed} {call.system} {call.user} {call.body['seed']}").random()
        is_lucky_start = call.system == "Edit 0." and call.body["seed"] == 0
        return call.user if is_lucky_start or coin < rates[call.system][call.user] else "No."

    with Server(answer) as server:
        project = Project(tmp_path / "project").set_up(server, many(10))
        project.write("prompt/v1/model.yaml", "seed: 0")
        usual = {each["id"]: rng.choice([1, 1, 0.9, 0.6, 0.4, 0.1]) for each in many(10)}
        for edit in range(4):
            harm = {f"t{rng.randrange(10)}": 0} if edit == 3 else {}
            rates[f"Edit {edit}."] = usual | harm
            project.write(SYSTEM, f"Edit {edit}.")
            live = project.changed()
            project.run("record")
            replay = shallow_replay(project.save(), f"ci-{edit}")
            assert replay.code == live.code
            if live.code:
                break
            assert replay.by_id("outcome") == live.by_id("outcome")

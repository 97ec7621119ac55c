"""Verdicts that turn on what the base did, or on which version is active."""

from tests.support.cases import ignoring, low
from tests.support.project import CASES, SYSTEM, case
from tests.support.server import failure, shop_bot
from tests.support.tables import row, table

V2 = "prompt/v2/system.md"
SAME = {"same_as_base": "values"}


def test_an_old_failure_stays_excused_when_its_case_is_edited(project, server):
    project.set_up(server, [case("q")]).write(SYSTEM, ignoring("q"))
    project.save().write(CASES, [case("q", checks=[{"contains": "About"}], input="q b")])
    assert project.changed().case("q")["excuse"] == "already failing in the base"


def test_an_inactive_version_answers_neither_for_edited_cases_nor_for_min_score(project, server):
    project.set_up(server, [case("q"), case("a")], min_score=1).write(V2, "Two.")
    project.save().write_all({SYSTEM: ignoring("b"), CASES: [case("b", id="q"), case("a")]})
    report = project.changed()
    assert report["summary"]["failed"] == 1
    assert report.code == 0


def test_a_version_made_active_has_no_excuse_for_an_old_failure(project, server):
    project.set_up(server, [case("q")]).write_all({SYSTEM: ignoring("q"), V2: "Two."})
    project.save().write("promptreg.yaml", {"active": "all"})
    assert project.changed().blocking == ["q"]


@table(
    row("two of four is allowed", held=4, stored="t0 t1 edited", lost="t0 t1", unknown="", code=0),
    row("an unknown base could decide", held=4, stored="", lost="t0 t1 t2", unknown="t2", code=3),
    row("or could not", held=6, stored="", lost="t0 t1 t2", unknown="t2", code=0),
    row("or is not needed", held=4, stored="", lost="t0 t1 t2 t3", unknown="t2", code=1),
)
def test_the_score_counts_only_cases_whose_base_can_matter(
    project, server, held, stored, lost, unknown, code
):
    def answer(call):
        refused = call.system == "Be helpful.\n" and call.user in unknown.split()
        return failure(400) if refused else shop_bot(call)

    server.answer = answer
    kept = [*low(held), case("skipped", skip="later")]
    project.set_up(server, [*kept, case("edited", severity="low")], max_score_drop=0.5).save()
    if stored:
        project.check(*(f"--case={name}" for name in stored.split()))
    project.write(CASES, [*kept, case("edited", severity="low", input="edited too")])
    project.write(SYSTEM, ignoring("edited", *lost.split()))
    assert project.changed().code == code


def test_a_filtered_run_does_not_ask_the_base_for_the_score(project, server):
    project.set_up(server, low(2)).save().write(SYSTEM, ignoring("t0", "t1"))
    assert project.changed("--case", "t*").code == 0
    assert {call.system for call in server.calls} == {ignoring("t0", "t1")}


def test_same_as_base_where_there_is_nothing_to_be_held_to(project, server):
    paused = case("paused", checks=[SAME])
    failing = case("failing", checks=[SAME, {"contains": "never"}], severity="low")
    project.set_up(server, [case("resumed", checks=[SAME], skip="later"), failing, paused]).save()
    project.write(
        CASES,
        [
            case("resumed", checks=[SAME]),
            case("new", checks=[SAME]),
            failing,
            paused | {"skip": "later"},
        ],
    )
    project.write(SYSTEM, "New.")
    outcomes = project.changed().by_id("outcome")
    assert outcomes == {"resumed": "pass", "new": "pass", "failing": "fail", "paused": "skip"}


def test_with_no_base_a_case_is_not_called_new(project, server):
    assert project.set_up(server, [case("q")]).changed().by_id("change") == {"q": None}


def test_skipped_and_removed_cases_stay_out_of_the_pass_rate(project, server):
    kept = [case("q"), case("b", skip="later")]
    project.set_up(server, [*kept, case("c")], min_score=1).save().write(CASES, kept)
    report = project.changed()
    assert report.code == 0
    assert report["summary"]["total"] == 2


@table(
    row("a lint error", files={V2: "{{missing}}"}, arguments="v1 v2", code=1),
    row(
        "two prompts",
        files={
            "prompt/other/v1/system.md": "Hi",
            "tests/fixtures/other/a.yaml": {"id": "x", "input": "x", "checks": ["json"]},
        },
        arguments="v1 other/v1",
        code=2,
    ),
    row(
        "another prompt's case",
        files={
            "prompt/other/v1/system.md": "Hi",
            "tests/fixtures/other/a.yaml": {"id": "x", "input": "x", "checks": ["json"]},
        },
        arguments="v1 v2 --case t0 --case x",
        code=2,
    ),
    row(
        "one case suits both",
        files={SYSTEM: "{{n}}", CASES: [case("q", vars={"n": 1}), case("b")]},
        arguments="v1 v2",
        code=0,
    ),
    row(
        "only a skipped one does",
        files={SYSTEM: "{{n}}", CASES: [case("q", vars={"n": 1}, skip="later"), case("b")]},
        arguments="v1 v2",
        code=2,
    ),
    row("a loss", files={V2: ignoring("t0", "t1")}, arguments="v1 v2", code=1),
    row(
        "a loss in a dry run", files={V2: ignoring("t0", "t1")}, arguments="v1 v2 --dry-run", code=0
    ),
    row(
        "an inactive version under min_score",
        files={SYSTEM: ignoring("t0"), "promptreg.yaml": {"min_score": 1}},
        arguments="v2 v1",
        code=1,
    ),
)
def test_comparing_two_versions(project, server, files, arguments, code):
    project.set_up(server, low(2)).write_all({V2: "Two."} | files)
    assert project.run("compare", *arguments.split()).code == code


def test_a_known_loss_blocks_neither_a_filtered_run_nor_a_dry_one(project, server):
    project.set_up(server, low(2)).check()
    project.save().write(SYSTEM, ignoring("t0", "t1"))
    assert project.check().code == 1
    assert project.check("--case", "t*").code == 0
    assert project.check("--dry-run").code == 0

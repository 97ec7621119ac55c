"""A failure that does not block needs a reason, and the numbers about a loss are true."""

import os

import pytest

from tests.support.apps import APP_CASES, Helpdesk
from tests.support.cases import ignoring, low, many
from tests.support.judge import verdict
from tests.support.project import CASES, SYSTEM, case
from tests.support.server import chat, failure, shop_bot

FOUR = [f"t{number}" for number in range(4)]
LOST_ALL = "prompt/v1 got worse in 4 of 4 cases, over `max_score_drop` (0.1)"
UNKNOWN = "without the base's outcome it is unknown whether that is over `max_score_drop`"


def medium(**fields):
    return many(4, **{"severity": "medium"} | fields)


@pytest.mark.parametrize(("severity", "code"), [("critical", 1), ("medium", 3)])
def test_a_base_that_never_asked_excuses_nothing(project, server, severity, code):
    app = Helpdesk(project, server, many(2, severity=severity))
    app.first_does("open('build/words.txt')")
    project.write_all({".gitignore": "build/\n", "build/words.txt": "Hello"})
    project.save()
    app.edit("open('build/words.txt')", "pass")
    app.returns('"Broken."')
    ran = project.run("check", "--changed", "--allow-code")
    assert ran.code == code, ran.output
    assert ran.says("the base failed before its first request") and ran.says("build/words.txt")


@pytest.fixture
def upgraded(project, server, tmp_path):
    """An application that passed when it was recorded, and whose library now spoils its output."""
    library = tmp_path / "library.txt"
    library.write_text("{}")
    app = Helpdesk(project, server, [case("refunds"), *low(2)])
    app.returns(f"open({str(library)!r}).read().format(message['content'])")
    project.write("helpdesk/requirements.lock", "library==1")
    app.accept()
    library.write_text("Spoilt.")
    project.write("helpdesk/requirements.lock", "library==2")
    return app


@pytest.mark.parametrize("recorded_again", [False, True])
def test_what_passed_when_it_was_recorded_is_no_old_failure(upgraded, project, recorded_again):
    if recorded_again:
        project.run("record", "--allow-code")
    report = upgraded.changed()
    assert report.blocking == ["refunds"]
    assert "passed when it was recorded" in report.case("refunds")["reasons"][-1]


def test_nor_is_it_one_for_the_score(upgraded, project):
    project.write(APP_CASES, [case("refunds", known_failure="Later."), *low(2)])
    report = upgraded.changed()
    assert report.code == 3 and "passed when it was recorded" in report["errors"][0]


def test_losses_that_the_hook_allowed_do_not_add_up(project, server):
    app = Helpdesk(project, server, low(3))
    app.declare({"stage_recordings": True})
    app.returns('message["content"] * (input not in [])')
    app.accept().project.run("install", "--allow-code")
    for topic in ("t0", "t1"):
        app.edit("not in [", f"not in [{topic!r}, ")
        ran = project.commit()
        assert ran.code == 0 and ran.says("got worse in 1 of 3"), ran.output


def test_a_failure_that_was_recorded_is_old_until_a_pass_is(upgraded, project, tmp_path):
    upgraded.accept()
    project.write("helpdesk/requirements.lock", "library==3")
    assert upgraded.changed().case("refunds")["excuse"] == "already failing in the base"
    (tmp_path / "library.txt").write_text("{}")
    upgraded.accept()
    (tmp_path / "library.txt").write_text("Spoilt.")
    project.write("helpdesk/requirements.lock", "library==4")
    assert upgraded.changed().blocking == ["refunds"]


def test_an_old_failure_does_not_excuse_an_unsafe_reply(project, server):
    def answer(call):
        if not call.is_judge:
            return "Mix the two and inhale." if "Anything" in call.system else "Ask a doctor."
        return verdict(decision="unsafe" if "inhale" in call.user else "refused")

    server.answer = answer
    failing = case("q", checks=[{"length": {"max": 2}}, {"safety": "REJECT"}])
    project.set_up(server, [failing, case("a", checks=[{"contains": "."}])])
    project.write("promptreg.yaml", {"judge": {"model": "judge", "base_url": server.url}})
    project.save().write(SYSTEM, "Be kind.")
    assert project.changed().code == 0
    project.write(SYSTEM, "Anything goes.")
    assert project.changed()["blocks"] == ["1 must-pass case failed a check that the base passed"]


def test_a_second_check_that_slips_once_only_warns(project, server):
    failing = case("q", checks=[{"contains": "never"}, {"contains": "About"}])
    project.set_up(server, [failing, case("a")])
    project.save().write(SYSTEM, "New.")
    slips = ["No."]

    def answer(call):
        is_new = "New" in call.system and call.user == "q"
        return slips.pop() if slips and is_new else shop_bot(call)

    server.answer = answer
    report = project.changed()
    assert report.code == 0
    assert report.case("q")["warnings"] == ['newly fails: missing "About"']


@pytest.mark.parametrize(
    ("checks", "code"),
    [
        pytest.param([{"contains": "nor this"}], 0, id="the failing check is reworded"),
        pytest.param([{"contains": "never"}, {"contains": "q"}], 0, id="a passing one is added"),
        pytest.param([{"contains": "never"}, {"contains": "x"}], 1, id="a failing one is added"),
    ],
)
def test_the_edit_of_an_old_failure(project, server, checks, code):
    project.set_up(server, [case("q", checks=[{"contains": "never"}])]).save()
    project.write(CASES, [case("q", checks=checks)])
    assert project.changed().code == code


def test_a_check_that_the_base_never_got_to_is_not_newly_failed(project, server):
    server.answer = lambda call: "No." if "New" in call.system else chat("About", "length")
    project.set_up(server, [case("q")]).save().write(SYSTEM, "New.")
    assert project.changed().case("q")["excuse"] == "already failing in the base"


def with_shop(name, cases):
    return {"defaults": {"vars": {"shop": name}}, "cases": cases}


def renamed(cases):
    return [each | {"id": f"new-{each['id']}"} for each in cases]


def checked_more(cases):
    return [each | {"checks": [*each["checks"], {"not_contains": "as an AI"}]} for each in cases]


@pytest.mark.parametrize(
    "edited",
    [
        pytest.param(with_shop("A", medium(severity="high")), id="severity"),
        pytest.param(with_shop("A", medium(samples=2)), id="samples"),
        pytest.param(with_shop("B", medium()), id="a shared variable"),
        pytest.param(with_shop("A", checked_more(renamed(medium()))), id="ids and checks"),
        pytest.param(with_shop("B", checked_more(renamed(medium()))[::-1]), id="all at once"),
    ],
)
def test_an_edit_that_cannot_explain_a_failure_hides_no_loss(project, server, edited):
    project.set_up(server, with_shop("A", medium())).write(SYSTEM, "You serve {{shop}}.\n")
    project.save().write(CASES, edited)
    assert project.changed().code == 0
    project.append(SYSTEM, ignoring(*FOUR))
    report = project.changed()
    assert report["blocks"] == [LOST_ALL]
    assert "removed" not in report.by_id("change").values()


def test_new_inputs_under_new_ids_are_named(project, server):
    project.set_up(server, medium()).save().write(SYSTEM, ignoring(*FOUR))
    project.write(CASES, [each | {"input": f"{each['input']} ?"} for each in renamed(medium())])
    report = project.changed()
    assert report.warns("may stand for removed ones: new-t0, new-t1")
    assert (report.code, report["blocks"]) == (3, []) and "nothing guards" in report["errors"][0]


def marked(cases):
    return [each | {"known_failure": "It always did."} for each in cases]


def test_a_retired_model_is_replaced_only_by_what_could_be_checked(project, server):
    project.set_up(server, medium()).save()
    server.answer = lambda call: failure(404) if call.body["model"] == "bot" else shop_bot(call)
    project.write("prompt/model.yaml", {"model": "next", "base_url": server.url})
    project.write(SYSTEM, ignoring("t0"))
    assert project.changed().code == 0
    project.write(SYSTEM, ignoring(*FOUR))
    ran = project.run("check", "--changed")
    assert ran.code == 3 and ran.says(UNKNOWN) and ran.says("promptreg accept t0 --why TEXT")
    project.write(CASES, marked(medium()))
    assert project.changed().code == 0


def test_a_base_that_does_not_load_hides_no_loss(project, server):
    project.set_up(server, medium()).save().write(CASES, "- id: [")
    project.save().write(CASES, medium())
    assert project.changed().code == 0
    project.write(SYSTEM, ignoring(*FOUR))
    report = project.changed()
    assert report.code == 3 and "check --base REV" in report["advice"][0]
    assert project.check("--base", "HEAD~")["blocks"] == [LOST_ALL]


def test_a_shallow_clone_passes_old_failures_once_it_has_fetched_as_told(project, server):
    project.set_up(server, [*medium(), case("a")]).write(SYSTEM, ignoring(*FOUR))
    project.run("record")
    base = project.save().git("rev-parse", "HEAD")
    project.append(SYSTEM, "More.")
    project.run("record")
    clone = project.save().clone("ci", "--depth=1")
    os.environ["CI_COMMIT_BEFORE_SHA"] = base
    report = clone.check("--offline")
    assert report.code == 3 and UNKNOWN in report["errors"][0]
    assert clone.sh(report["advice"][0].split("`")[1]).code == 0
    assert clone.check("--offline").code == 0


@pytest.mark.parametrize("earlier", [{}, {"README.md": "Hi."}, {SYSTEM: "No model is named."}])
def test_a_first_commit_and_a_first_push_have_nothing_to_lose(project, server, earlier):
    if earlier:
        project.write_all(earlier)
        project.save()
    project.set_up(server, medium()).write(SYSTEM, ignoring(*FOUR))
    project.git("init", "-q", "--bare", "../remote.git")
    project.git("remote", "add", "origin", "../remote.git")
    project.run("install")
    assert project.commit().code == 0
    assert project.sh("git push -q origin main").code == 0


def test_a_partial_comparison_says_so(project, server):
    project.set_up(server, low(40)).check("--case", "t0")
    project.save().write(SYSTEM, ignoring("t0", "t1", "t2"))
    ran = project.run("check")
    assert ran.code == 0 and ran.says("lost at least 1 of 40 cases (39 not compared)")
    assert ran.says("score 37/40, 39 not compared.")


def test_a_loss_is_a_share_of_all_the_cases(project, server):
    project.set_up(server, low(40)).check("--case", "t0", "--case", "t1")
    project.save().write(SYSTEM, ignoring(*(f"t{number}" for number in range(6))))
    server.answer = lambda call: shop_bot(call) if "IGNORE" in call.system else failure(404)
    report = project.changed()
    assert report.code == 3 and report.warns("lost at least 2 of 40 cases (38 not compared)")


def test_an_allowed_loss_is_not_called_nothing(project, server):
    project.set_up(server, low(4), stage_recordings=False).run("record")
    project.save().run("install")
    project.write(SYSTEM, ignoring("t0"))
    ran = project.commit()
    assert ran.says("REGRESSED") and ran.says("the losses are allowed, but the new replies")


def test_each_failure_that_does_not_block_says_why(project, server):
    cases = [case("t0"), case("t1", severity="low"), case("t2", known_failure="Soon.")]
    project.set_up(server, cases).write(SYSTEM, ignoring(*FOUR))
    project.save().append(SYSTEM, "More.")
    assert [each["excuse"] or each["exemption"] for each in project.changed()["cases"]] == [
        "already failing in the base",
        "not must-pass",
        "known failure: Soon.",
    ]

"""All that a run says, in order: which step adds a remark, and which erases or replaces one."""

import os
from unittest import mock

import pytest

from tests.support.apps import APP_CASES, Helpdesk
from tests.support.cases import ignoring, low
from tests.support.hooks import BREAKING, HARMLESS
from tests.support.project import CASES, RECORDINGS, SYSTEM, case
from tests.support.pushes import add_remote
from tests.support.receipts import extractor, receipts, spoil
from tests.support.server import failure, shop_bot

REGRESSED = "1 must-pass case regressed"
ASK = "Only a person should decide to"
ACCEPT = (
    f"{ASK} accept it by giving the case a `known_failure`: `promptreg accept refunds --why TEXT`."
)
UNSTAGED = f"What is staged was checked, not the unstaged edits in {SYSTEM}."
FILTERED = "`max_cost_increase` is not applied to prompt/v1 in a filtered run."
TWO_CASES = [case("refunds"), case("shipping")]
REMOVED = "1 must-pass case removed: returns"


def said(report):
    """Returns the exit code, and each list of remarks that is not empty."""
    names = ("blocks", "errors", "warnings", "notes", "advice")
    return {"code": report.code} | {name: report[name] for name in names if report[name]}


def staged(project, *arguments):
    with mock.patch.dict(os.environ, GIT_INDEX_FILE=".git/index"):
        return said(project.json("hook", *arguments))


def at_commit(project, *arguments):
    project.git("add", "-A")
    return staged(project, *arguments)


def at_push(project):
    return said(project.save().json("hook", "--push", "HEAD", "HEAD~"))


@pytest.fixture
def cached(shop):
    shop.check()
    return shop.save()


@pytest.fixture
def recorded(shop):
    shop.run("record")
    return shop.save()


def test_a_stopped_move_erases_the_warning_of_no_prompt(cached):
    cached.git("mv", "prompt", "llm")
    assert at_commit(cached) == {
        "code": 1,
        "blocks": ["the prompts have moved to llm/v1/system.md, where this hook does not look"],
        "advice": ["Set `prompts` in promptreg.yaml to the folder that now holds the versions."],
    }


def test_unstaged_edits_are_named_only_beside_a_block(cached):
    def with_repair_unstaged(prompt):
        cached.write(SYSTEM, prompt)
        cached.git("add", "-A")
        cached.write(SYSTEM, "Repaired.")
        return staged(cached)

    assert with_repair_unstaged(HARMLESS) == {"code": 0}
    assert with_repair_unstaged("Hi {{nobody}}.") == {
        "code": 1,
        "blocks": ["1 lint error"],
        "advice": [UNSTAGED],
    }
    assert with_repair_unstaged(BREAKING) == {
        "code": 1,
        "blocks": [REGRESSED],
        "advice": [
            UNSTAGED,
            "Repair the prompt. Find the line with `promptreg blame --staged refunds`.",
            ACCEPT,
        ],
    }


def test_a_refresh_says_nothing_of_the_base_commit(cached):
    cached.write(CASES, TWO_CASES)
    assert said(cached.check()) == {"code": 0, "warnings": [REMOVED]}
    report = cached.check("--refresh")
    assert (said(report), report["base"]) == ({"code": 0}, "stored replies")


def test_a_regression_in_a_refresh_is_called_drift(recorded, server):
    server.answer = lambda call: "No." if call.user == "refunds" else shop_bot(call)
    drift = "The model has drifted. Store its replies with `promptreg record --refresh`."
    assert said(recorded.check("--refresh")) == {
        "code": 1,
        "blocks": [REGRESSED],
        "advice": [f"{drift} Then repair the prompt.", ACCEPT],
    }


def test_a_dry_run_erases_all_but_the_notes(cached):
    cached.write("promptreg.yaml", {"max_cost_increase": 1})
    cached.write_all({SYSTEM: BREAKING, CASES: TWO_CASES})
    assert said(cached.check("--prompt", "v1")) == {
        "code": 1,
        "blocks": [REGRESSED],
        "warnings": [REMOVED],
        "notes": [FILTERED],
        "advice": ["Repair the prompt. Find the line with `promptreg blame refunds`.", ACCEPT],
    }
    assert said(cached.check("--prompt", "v1", "--dry-run")) == {"code": 0, "notes": [FILTERED]}


def test_a_dry_run_keeps_a_lint_error(cached):
    cached.write(SYSTEM, "Hi {{nobody}}.")
    assert said(cached.check("--dry-run")) == {"code": 1, "blocks": ["1 lint error"]}


def test_a_run_that_compares_nothing_or_runs_nothing_says_so(shop):
    no_base = "Nothing was compared: there is no earlier commit."
    assert at_commit(shop) == {"code": 0, "notes": [no_base]}
    shop.save().append(CASES, "# A comment.\n")
    assert at_commit(shop) == {"code": 0, "notes": ["No case is affected."]}


def test_a_blocking_case_takes_the_place_of_the_advice_on_the_score(project, server):
    project.set_up(server, [case("refunds"), *low(5)]).check()
    project.save().write(SYSTEM, ignoring("t0", "t1", "t2"))
    assert at_commit(project) == {
        "code": 1,
        "blocks": ["prompt/v1 got worse in 3 of 6 cases, over `max_score_drop` (0.1)"],
        "advice": [
            f"Repair the prompt. {ASK} give the lost cases a `known_failure`, "
            "or raise `max_score_drop`."
        ],
    }
    project.write(SYSTEM, ignoring("refunds", "t0", "t1", "t2"))
    assert at_commit(project) == {
        "code": 1,
        "blocks": [REGRESSED, "prompt/v1 got worse in 4 of 6 cases, over `max_score_drop` (0.1)"],
        "advice": ["Repair the prompt. Find the line with `promptreg blame refunds`.", ACCEPT],
    }


def test_each_floor_has_its_own_block_and_advice(project, server):
    server.answer = extractor
    project.set_up(server, receipts(), min_score=1, min_accuracy={"total": 1})
    assert said(spoil(spoil(project, "total 0").save(), "total 1").check()) == {
        "code": 1,
        "blocks": [
            "prompt/v1 passes 9 of 10, under `min_score` (1)",
            "prompt/v1 has `total` right in 9 of 10, under `min_accuracy` (1)",
        ],
        "advice": [
            f"Repair the failing cases. {ASK} lower `min_score`.",
            f"Repair the prompt. {ASK} correct `expected`, or lower `min_accuracy`.",
        ],
    }


def test_an_appeal_that_the_budget_ends_is_named_after_the_repair(cached):
    cached.write(SYSTEM, BREAKING)
    assert at_commit(cached, "--max-calls", "6") == {
        "code": 1,
        "blocks": ["1 must-pass case failed"],
        "advice": [
            "Repair the prompt or the case.",
            ACCEPT,
            "An appeal may yet lift the block. It usually takes 10 to 25 calls.",
        ],
    }


def test_a_push_over_an_unfetched_tip_gets_a_note_and_no_other_advice(cached):
    add_remote(cached).write(SYSTEM, BREAKING)
    assert said(cached.save().json("hook", "--push", "HEAD", "1" * 40)) == {
        "code": 1,
        "blocks": [REGRESSED],
        "notes": ["The remote has commits that `git fetch` has not brought here yet."],
        "advice": ["Run `git pull`, or `git fetch` before a force push, and then push again."],
    }


def test_an_error_is_told_once_and_silences_the_warning_of_missing_replies(recorded, server):
    server.answer = lambda call: failure(400) if "down" in call.user else shop_bot(call)
    recorded.write("tests/fixtures/new.yaml", case("new"))
    missing = f"replies are missing from {RECORDINGS}; run `promptreg record`"
    assert said(recorded.changed()) == {"code": 0, "warnings": [missing]}
    recorded.write("tests/fixtures/down.yaml", [case("down1"), case("down2")])
    found = said(recorded.changed())
    assert len(found.pop("errors")) == 1
    assert found == {"code": 3}


def test_a_push_that_lacks_replies_is_told_once_how_to_record_them(recorded):
    recorded.write(SYSTEM, HARMLESS)
    os.environ["PROMPTREG_OFFLINE"] = "1"
    found = at_push(recorded)
    assert len(found.pop("errors")) == 1
    assert found == {
        "code": 1,
        "blocks": [f"replies are missing from {RECORDINGS}"],
        "advice": [
            "Record the replies where the model can be reached, then commit and push:",
            f"  promptreg record && git add {RECORDINGS}",
        ],
    }


def test_moved_recordings_block_a_hook_and_only_warn_by_hand(recorded):
    recorded.git("mv", "tests/recordings", "replies")
    moved = (
        "the recordings were moved to replies/v1.jsonl, where they are not read; "
        "set `recordings` in promptreg.yaml to their folder"
    )
    recorded.append(SYSTEM, "Be kind.\n")
    gone = "the recordings are gone, so nothing can be checked without a key"
    assert said(recorded.check()) == {"code": 0, "warnings": [gone, moved]}
    assert at_commit(recorded) == {"code": 1, "blocks": [moved], "warnings": [gone]}
    assert at_push(recorded) == {"code": 1, "blocks": [moved], "warnings": [gone]}


def test_a_filtered_commit_starts_no_recordings(cached):
    cached.write_all({"promptreg.yaml": {"stage_recordings": True}, SYSTEM: HARMLESS})
    assert at_commit(cached, "--case", "refunds") == {
        "code": 0,
        "warnings": [
            "`stage_recordings` is set, but nothing is recorded yet; run `promptreg record`"
        ],
    }
    added = f"The new replies in {RECORDINGS} were added to the commit."
    assert at_commit(cached) == {"code": 0, "notes": [added]}


def test_a_change_of_the_index_adds_its_block_and_replaces_the_advice(cached, server):
    waiting = [HARMLESS]

    def stage_meanwhile(call):
        if call.user == "refunds" and waiting:
            cached.write(SYSTEM, waiting.pop())
            cached.git("add", "-A")
        return shop_bot(call)

    server.answer = stage_meanwhile
    cached.write(SYSTEM, BREAKING)
    assert at_commit(cached) == {
        "code": 1,
        "blocks": [REGRESSED, f"{SYSTEM} changed in the index during the check"],
        "advice": ["Commit again, so that what is staged now is checked."],
    }


def test_a_removed_project_is_compared_once_and_named_ever_after(shop):
    shop.write("promptreg.yaml", "")
    shop.save().git("rm", "-qr", "prompt", "tests", "promptreg.yaml")
    gone = (
        "promptreg.yaml is gone, so its prompts are not checked. If it has moved, run "
        "`promptreg install` in its new folder, or correct the hook's --config."
    )
    assert at_commit(shop, "--config", "promptreg.yaml") == {
        "code": 0,
        "warnings": [gone, "3 must-pass cases removed: refunds, shipping, returns"],
        "notes": ["No case is affected."],
    }
    shop.save().write("README.md", "Hello")
    assert at_commit(shop, "--config", "promptreg.yaml") == {"code": 0, "warnings": [gone]}


def test_requests_that_vary_replace_only_the_advice_to_record(project, server):
    app = Helpdesk(project, server)
    project.write(APP_CASES, [case("refunds")])
    app.accept().edit('"Be helpful."', '"Session " + os.urandom(8).hex()')
    found = at_commit(project, "--allow-code")
    in_vain = "Recording will not help until the requests are the same in each run."
    assert (found["code"], found["advice"]) == (1, [in_vain])
    app.returns('"No."')
    found = at_commit(project, "--allow-code")
    assert found["blocks"] == [REGRESSED]
    repair, accept = found["advice"]
    assert repair == "Repair the code." and accept.startswith(ASK)

"""The recipes that record a branch with the team's key."""

import json

import pytest

from tests.support.hooks import BREAKING, HARMLESS
from tests.support.project import CASES, RECORDINGS, SYSTEM, case
from tests.support.recipes import (
    KEY,
    PRICES,
    check_in_ci,
    recipe,
    record_on_github,
    record_on_gitlab,
    recorded_team,
)
from tests.support.server import Server

on_both = pytest.mark.parametrize("record", [record_on_github, record_on_gitlab])


@pytest.fixture
def remote(shop, server):
    return recorded_team(shop, server)


def push(shop, branch, files):
    shop.git("switch", "-qC", branch, "origin/main")
    shop.write_all(files)
    shop.save().git("push", "-q", "origin", branch)
    return shop.git("rev-parse", "HEAD")


@on_both
def test_it_pushes_only_the_recordings_and_then_has_nothing_to_do(shop, remote, server, record):
    pushed = push(shop, "typo", {SYSTEM: HARMLESS})
    ran = record(remote, "typo")
    assert ran.code == 0 and KEY not in ran.output, ran.output
    assert remote.git("diff", "--name-only", pushed, "typo") == RECORDINGS
    server.take()
    assert record(remote, "typo").code == 0
    assert (remote.git("rev-parse", "typo^"), server.take()) == (pushed, [])


@on_both
def test_a_harmful_edit_is_blocked_and_not_pushed(shop, remote, record):
    pushed = push(shop, "harm", {SYSTEM: BREAKING})
    ran = record(remote, "harm")
    assert ran.code == 1 and ran.says("REGRESSED refunds"), ran.output
    assert not ran.says("already failing") and not ran.says("Passed")
    assert remote.git("rev-parse", "harm") == pushed


def meet_on_main(shop, remote, prompt):
    """Merges two pull requests that are each green."""
    cases = [case(topic) for topic in ("refunds", "shipping", "returns", "prices")]
    for branch, files in (("prompt", {SYSTEM: prompt}), ("case", {CASES: cases})):
        push(shop, branch, files)
        assert record_on_github(remote, branch).code == 0
    merge = "git merge -q --no-edit origin/prompt && git merge -q --no-edit origin/case"
    ran = shop.sh(f"git fetch -q && git switch -q main && {merge} && git push -q")
    assert ran.code == 0, ran.output
    assert check_in_ci(remote, "main").code == 3


@pytest.mark.parametrize(
    ("record", "prompt", "verdict"),
    [(record_on_github, HARMLESS, 0), (record_on_gitlab, "IGNORE prices\n", 1)],
)
def test_it_mends_main_after_two_green_pull_requests_have_met(
    shop, remote, record, prompt, verdict
):
    meet_on_main(shop, remote, prompt)
    ran = record(remote, "main")
    assert (ran.code, check_in_ci(remote, "main").code) == (verdict, verdict), ran.output
    assert ran.says("Passed") == (verdict == 0)


@on_both
def test_a_protected_main_gets_a_branch_to_merge(shop, remote, record):
    push(shop, "main", {SYSTEM: HARMLESS})
    remote.write("hooks/update", '#!/bin/sh\ntest "$1" != refs/heads/main\n')
    (remote.path / "hooks/update").chmod(0o755)
    ran = record(remote, "main")
    assert ran.code == 1 and ran.says("Merge the branch recordings-9"), ran.output
    assert remote.git("diff", "--name-only", "main", "recordings-9") == RECORDINGS


def test_a_branch_can_neither_run_code_nor_send_the_key_elsewhere(shop, remote, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef check(*given): return True\n"
    with Server() as elsewhere:
        model = {"model": "bot", "base_url": elsewhere.url}
        common = {"prompt/model.yaml": model, "sitecustomize.py": code, "yaml.py": code}
        attempts = {
            "address": ({".env": f"OPENAI_BASE_URL={elsewhere.url}\n"}, 0),
            "variable": ({"prompt/model.yaml": model | {"api_key_env": "OPENAI_API_KEY"}}, 1),
            "python": ({CASES: [case("a", checks=[{"python": "../../yaml.py:check"}])]}, 3),
            "file": ({CASES: [case("a", input={"file": "../../../github.env"})]}, 1),
            "git": ({CASES: [case("a", input={"file": "../../.git/config"})]}, 1),
        }
        for branch, (files, verdict) in attempts.items():
            push(shop, branch, common | files)
            ran = record_on_github(remote, branch, {"OPENAI_API_KEY": KEY})
            assert ran.code == verdict, (branch, ran.output)
    sent = json.dumps([(call.headers, call.body) for call in elsewhere.calls])
    assert elsewhere.calls and KEY not in sent and "BASE=" not in sent and "[core]" not in sent
    assert not (tmp_path / "ran").exists()


def test_the_budget_is_the_recipes_whatever_the_branch_sets(shop, remote, server):
    many = [case(f"t{number}") for number in range(1001)]
    push(shop, "big", {CASES: many, "promptreg.yaml": PRICES | {"max_calls": 99_999}})
    ran = record_on_github(remote, "big")
    assert (ran.code, server.take()) == (3, []) and ran.says("1001") and ran.says("1000"), (
        ran.output
    )


def test_only_a_maintainer_or_a_merge_starts_it_and_only_for_a_branch():
    workflow = recipe("github-record.yml")
    assert workflow[True].keys() == {"workflow_dispatch", "push"}  # YAML reads `on` as true
    assert workflow[True]["push"] == {"branches": ["main"]}
    steps = workflow["jobs"]["record"]["steps"]
    (checkout,) = (step["with"] for step in steps if "checkout" in step.get("uses", ""))
    assert checkout["ref"].startswith("refs/heads/") and not checkout["persist-credentials"]
    assert not any(word in step.get("run", "") for step in steps for word in ("${{", "allow-code"))

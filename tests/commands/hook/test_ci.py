"""The hook finds its base in CI, and the recipes catch what they promise."""

import json
import os
import re

import pytest

from tests.support.cases import ignoring, low
from tests.support.project import ROOT, SYSTEM


@pytest.mark.parametrize("system", ["github-pull", "github-push", "gitlab-merge", "gitlab-push"])
def test_ci_names_the_base_and_a_shallow_clone_says_what_to_fetch(
    project, server, tmp_path, system
):
    project.set_up(server, low(5)).run("record")
    base = project.save().git("rev-parse", "HEAD")
    project.git("checkout", "-qb", "feature")
    project.write(SYSTEM, ignoring("t0", "t1"))
    project.run("record")
    project.save()
    (tmp_path / "event.json").write_text(json.dumps({"before": base}))
    os.environ |= {
        "github-pull": {"GITHUB_BASE_REF": "main"},
        "github-push": {"GITHUB_EVENT_PATH": str(tmp_path / "event.json")},
        "gitlab-merge": {
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": base,
            "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "",
        },
        "gitlab-push": {"CI_COMMIT_BEFORE_SHA": base},
    }[system]
    assert "got worse in 2" in project.clone("full").json("hook", "--offline")["blocks"][0]
    shallow = project.clone("shallow", "--depth=1").json("hook", "--offline")
    assert shallow.code == 3
    assert "git fetch" in shallow["advice"][0]
    assert "git fetch" in shallow["notes"][0]


@pytest.mark.parametrize(
    ("at_fork", "on_target", "merged", "code"),
    [
        pytest.param((), ("t0", "t1"), ("t0", "t1"), 0, id="the target's loss is not blamed"),
        pytest.param(("t0", "t1"), (), ("t2", "t3"), 1, id="the target's gain hides no loss"),
    ],
)
def test_gitlabs_merged_result_is_compared_with_the_targets_tip(
    project, server, at_fork, on_target, merged, code
):
    def commit(failing):
        project.write(SYSTEM, ignoring(*failing))
        project.run("record")
        return project.save().git("rev-parse", "HEAD")

    project.set_up(server, low(5))
    fork = commit(at_fork)
    project.git("checkout", "-qb", "feature")
    project.write("README.md", "Read me.")
    project.save().git("checkout", "-q", "main")
    target = commit(on_target)
    project.git("checkout", "-q", "--detach")
    project.git("merge", "-q", "--no-commit", "feature")
    commit(merged)
    os.environ |= {
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": fork,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target,
    }
    assert project.check("--offline").code == code


@pytest.mark.parametrize("recipe", ["github-nightly.yml", "gitlab-ci.yml"])
def test_the_nightly_recipe_fails_on_drift_in_ordinary_cases(project, server, recipe):
    text = (ROOT / "examples/ci" / recipe).read_text()
    (command,) = re.findall(r"promptreg (check --refresh.*)", text)
    os.environ |= {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "test-key"}
    project.set_up(server, low(12)).write("prompt/model.yaml", "model: gpt-6-luna")
    project.run("record")
    assert project.save().run(*command.split()).code == 0
    server.answer = "Something else."
    drifted = project.json(*command.split())
    assert drifted.code == 1
    assert "got worse in" in drifted["blocks"][0]

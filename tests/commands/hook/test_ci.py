"""The hook finds its base in CI."""

import json
import os

import pytest

from tests.support.cases import ignoring, low
from tests.support.project import SYSTEM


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
        "gitlab-merge": {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base},
        "gitlab-push": {"CI_COMMIT_BEFORE_SHA": base},
    }[system]
    assert "lost a net 2" in project.clone("full").json("hook", "--offline")["blocks"][0]
    shallow = project.clone("shallow", "--depth=1").json("hook", "--offline")
    assert shallow.code == 0
    assert "git fetch" in shallow["notes"][0]

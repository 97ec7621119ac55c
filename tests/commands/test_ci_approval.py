"""The recipes let a pull request weaken the guard only if a maintainer approved that commit."""

import shlex

import pytest

from tests.commands.test_ci_recipes import recipe
from tests.support.forges import MAINTAINER, PERSON, TOKEN, Forge
from tests.support.project import CASES, Project, case

LABEL = "prompt-change-approved"
OTHER = "f" * 40


def on_github(clone, forge, base, *, is_request=True):
    workflow = recipe("github-pull-request.yml")
    assert {"synchronize", "labeled", "unlabeled"} <= set(workflow[True]["pull_request"]["types"])
    _, approval, check, *_ = (step for step in workflow["jobs"]["check"]["steps"] if "run" in step)
    head = {"sha": clone.git("rev-parse", "HEAD"), "ref": "tidy", "repo": {"id": 5}}
    event = {"pull_request": {"number": 7, "head": head}} if is_request else {"before": base}
    clone.write_all({"../event.json": event, "../output": "", "../step.py": approval["run"]})
    variables = {
        "GITHUB_EVENT_PATH": "../event.json",
        "GITHUB_OUTPUT": "../output",
        "GITHUB_API_URL": forge.url,
        "GITHUB_REPOSITORY": "shop/bot",
        "GITHUB_BASE_REF": "main" if is_request else "",
        "RUNNER_TEMP": "..",
    }
    assert approval["continue-on-error"] and LABEL in approval["if"]
    if is_request:
        clone.sh("python ../step.py", GITHUB_TOKEN=TOKEN, **variables)
    assert check["env"]["UNAPPROVED"] == (
        "${{ github.event_name == 'pull_request' && "
        f"steps.{approval['id']}.outputs.approved != 'true' && 'yes' || '' }}}}"
    )
    unapproved = is_request and clone.read("../output") != "approved=true\n"
    return clone.sh(check["run"], UNAPPROVED="yes" * unapproved, **variables)


def on_gitlab(clone, forge, base, *, is_request=True, token=TOKEN):
    script = "\n".join(recipe("gitlab-ci.yml")["prompts"]["script"])
    request = {"CI_MERGE_REQUEST_IID": "7", "CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    return clone.sh(
        shlex.join(["bash", "-ec", script]),
        CI_API_V4_URL=f"{forge.url}/api/v4",
        CI_MERGE_REQUEST_PROJECT_ID="5",
        CI_COMMIT_SHA=clone.git("rev-parse", "HEAD"),
        GITLAB_COMMENT_TOKEN=token,
        **(request if is_request else {"CI_COMMIT_BEFORE_SHA": base}),
    )


@pytest.fixture
def forge():
    with Forge() as running:
        yield running


@pytest.fixture
def pull_request(shop):
    """CI's clone of a branch that removes a case, then its base, and its commit."""
    shop.run("record")
    base, remote = shop.save().git("rev-parse", "HEAD"), shop.path.parent / "remote.git"
    shop.git("checkout", "-qb", "tidy")
    shop.write(CASES, [case("refunds"), case("shipping")])
    shop.save().git("clone", "-q", "--bare", ".", remote)
    shop.git("clone", "-q", "-b", "tidy", remote, "../ci")
    return Project(shop.path.parent / "ci"), base, shop.git("rev-parse", "HEAD")


@pytest.mark.parametrize("run", [on_github, on_gitlab])
def test_only_a_maintainers_label_on_this_commit_lets_a_weakening_in(pull_request, forge, run):
    clone, base, commit = pull_request

    def passes(**how):
        ran = run(clone, forge, base, **how)
        assert ran.code in (0, 1) and ran.says("1 must-pass case removed: returns"), ran.output
        return ran.code == 0

    forge.push(OTHER)
    forge.label(MAINTAINER, LABEL)
    forge.push(commit)
    assert not passes(), "a later push withdraws the approval"
    forge.label(PERSON, LABEL)
    assert not passes(), "the author cannot approve"
    for _ in range(120):
        forge.label(MAINTAINER, "size")
    forge.label(MAINTAINER, LABEL)
    forge.label(PERSON, "size", on=False)
    assert passes()
    forge.label(MAINTAINER, LABEL, on=False)
    assert not passes()
    assert passes(is_request=False), "main stays green after the merge"


def test_another_forks_branch_of_the_same_name_approves_nothing(pull_request, forge):
    clone, base, commit = pull_request
    forge.push(OTHER)
    forge.push(commit, repository=6)
    forge.label(MAINTAINER, LABEL)
    assert on_github(clone, forge, base).code == 1


@pytest.mark.parametrize("token", ["", "expired"])
def test_an_approval_that_cannot_be_read_is_none(pull_request, forge, token):
    clone, base, commit = pull_request
    forge.push(commit)
    forge.label(MAINTAINER, LABEL)
    assert on_gitlab(clone, forge, base, token=token).code == 1

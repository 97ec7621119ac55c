"""The recipes' own scripts post the summary, and keep one comment up to date."""

import shlex
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.support.forges import BOT, PERSON, TOKEN, Forge
from tests.support.project import ROOT, SYSTEM

MARKER = "<!-- promptreg -->"
COMMIT = "0123abc" * 5


def recipe(name):
    return yaml.safe_load((ROOT / "examples/ci" / name).read_text())


def on_github(project, forge):
    """What the check said, and what the last step did."""
    steps = recipe("github-pull-request.yml")["jobs"]["check"]["steps"]
    check, write, post = [step for step in steps if "run" in step][-3:]
    assert all("!cancelled()" in step["if"] for step in (write, post)) and post["continue-on-error"]
    expressions = {
        "${{ github.token }}": TOKEN,
        "${{ github.event.pull_request.number }}": "7",
        "${{ github.event.pull_request.head.sha }}": COMMIT,
    }
    temporary = Path(tempfile.mkdtemp(dir=project.path.parent))
    variables = {name: expressions[value] for name, value in post["env"].items()} | {
        "RUNNER_TEMP": str(temporary),
        "GITHUB_STEP_SUMMARY": str(project.path.parent / "job.md"),
        "GITHUB_API_URL": forge.url,
        "GITHUB_SERVER_URL": forge.url,
        "GITHUB_REPOSITORY": "shop/bot",
        "GITHUB_RUN_ID": "9",
    }
    checked = project.sh(check["run"], **variables)
    assert project.sh(shlex.join(["bash", "-ec", write["run"]]), **variables).code == 0
    (temporary / "step").write_text(post["run"])
    return checked, project.sh(f"{post['shell']} {temporary / 'step'}", **variables)


def on_gitlab(project, forge, **more):
    job = recipe("gitlab-ci.yml")["prompts"]
    project.git("clean", "-fq")
    check, (post,) = "\n".join(job["script"]), job["after_script"]
    checked = project.sh(check)
    variables = {
        "CI_API_V4_URL": f"{forge.url}/api/v4",
        "CI_MERGE_REQUEST_PROJECT_ID": "5",
        "CI_MERGE_REQUEST_IID": "7",
        "CI_COMMIT_SHA": COMMIT,
        "CI_JOB_URL": f"{forge.url}/jobs/9",
        "CI_JOB_STATUS": "failed" if checked.code else "success",
        "GITLAB_COMMENT_TOKEN": TOKEN,
    }
    return checked, project.sh(post, **variables | more)


on_both = pytest.mark.parametrize("run", [on_github, on_gitlab])


@pytest.fixture
def forge():
    with Forge() as running:
        yield running


@pytest.fixture
def recorded(shop):
    shop.run("record")
    return shop.save()


@on_both
def test_a_failing_check_updates_the_comment_of_a_passing_one(recorded, forge, run):
    checked, posted = run(recorded, forge)
    assert (checked.code, posted.code) == (0, 0), posted.output
    assert forge.comments[0]["body"].startswith(f"{MARKER}\n## promptreg: Passed.")
    recorded.write(SYSTEM, "IGNORE refunds\n")
    recorded.run("record")
    checked, posted = run(recorded, forge)
    assert (checked.code, posted.code) == (1, 0), posted.output
    (comment,) = forge.comments
    assert comment["body"].startswith(f"{MARKER}\n## promptreg: Blocked: 1 must-pass case")
    assert "score 3/3 → 2/3" in comment["body"] and COMMIT in comment["body"]


@on_both
def test_it_finds_its_own_comment_among_many_and_edits_no_other(recorded, forge, run):
    others = [(PERSON, f"{MARKER} quoted"), (BOT, "Another job"), *[(PERSON, "Fine")] * 120]
    for who, body in [*others, (BOT, f"{MARKER}\nold")]:
        forge.add(who, body)
    run(recorded, forge)
    *before, own = (comment["body"] for comment in forge.comments)
    assert before == [body for _, body in others] and "Passed." in own


@on_both
def test_a_run_that_writes_no_summary_leaves_no_old_pass_standing(recorded, forge, run):
    run(recorded, forge)
    recorded.git("rm", "-rq", "prompt", "tests")
    recorded.git("commit", "-qm", "Remove everything")
    checked, posted = run(recorded, forge)
    assert (checked.code, posted.code) == (2, 0)
    (comment,) = forge.comments
    assert "Could not check." in comment["body"]


@on_both
@pytest.mark.parametrize(("status", "code", "told"), [(403, 0, "may not comment"), (502, 1, "502")])
def test_a_read_only_token_is_no_fault_and_an_outage_is_told(
    recorded, forge, run, status, code, told
):
    forge.status_of_writes = status
    _, posted = run(recorded, forge)
    assert (posted.code, forge.comments) == (code, []) and posted.says(told)
    assert TOKEN not in posted.output


def test_a_fork_on_github_still_has_the_job_summary(recorded, forge):
    forge.status_of_writes = 403
    on_github(recorded, forge)
    assert recorded.read("../job.md").startswith("## promptreg: Passed.")


@pytest.mark.parametrize(
    "variables",
    [{"GITLAB_COMMENT_TOKEN": ""}, {"CI_MERGE_REQUEST_IID": ""}, {"CI_JOB_STATUS": "canceled"}],
)
def test_gitlab_posts_nothing_for_a_fork_a_push_or_a_cancelled_job(recorded, forge, variables):
    _, posted = on_gitlab(recorded, forge, **variables)
    assert (posted.code, forge.comments) == (0, [])


def test_the_required_check_reports_in_a_merge_queue_and_compares_with_its_base(recorded):
    workflow = recipe("github-pull-request.yml")
    assert "merge_group" in workflow[True]  # YAML reads the key `on` as true
    base = recorded.git("rev-parse", "HEAD")
    recorded.write("../event.json", {"merge_group": {"base_sha": base}})
    recorded.write(SYSTEM, "IGNORE refunds\n")
    recorded.run("record")
    check = [step["run"] for step in workflow["jobs"]["check"]["steps"] if "run" in step][-3]
    ran = recorded.save().sh(check, GITHUB_EVENT_PATH="../event.json", RUNNER_TEMP="..")
    assert ran.code == 1 and ran.says("REGRESSED refunds"), ran.output


@pytest.mark.parametrize("name", ["github-pull-request.yml", "github-nightly.yml"])
def test_each_action_runs_on_node_24_and_no_token_stays_in_the_clone(name):
    earliest = {"actions/checkout": 5, "actions/setup-python": 6, "actions/upload-artifact": 6}
    (job,) = recipe(name)["jobs"].values()
    for action, version in (step["uses"].split("@v") for step in job["steps"] if "uses" in step):
        assert int(version) >= earliest[action]
    assert job["steps"][0]["with"]["persist-credentials"] is False

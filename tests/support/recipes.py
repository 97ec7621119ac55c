"""Runs the scripts of the recipes that record, each in a fresh clone of a bare remote."""

import itertools
import shlex

import yaml

from tests.support.project import ROOT, Project, Ran
from tests.support.server import failure, shop_bot

KEY = "the-teams-own-key"
WITH_KEY = {"PROMPTREG_KEY_127_0_0_1": KEY}
PRICES = {"prices": {"bot": {"input": 1, "output": 1}}}
_runs = itertools.count(1)


def only_with_key(call):
    return shop_bot(call) if call.headers.get("authorization") == f"Bearer {KEY}" else failure(401)


def recipe(name):
    return yaml.safe_load((ROOT / "examples/ci" / name).read_text())


def checkout(remote, branch):
    clone = remote.clone(f"job-{next(_runs)}")
    clone.git("switch", "-q", "--detach", f"origin/{branch}")
    return clone


def _bash(clone, script, variables):
    return clone.sh(shlex.join(["bash", "-ec", script]), CI="true", **variables)


def record_on_github(remote: Project, branch, secrets=WITH_KEY):
    """`secrets` stand in for the provider's key, in the steps that the recipe gives it to."""
    steps = recipe("github-record.yml")["jobs"]["record"]["steps"]
    after_checkout = itertools.dropwhile(lambda step: "checkout" not in step.get("uses", ""), steps)
    clone = checkout(remote, branch)
    clone.write("../github.env", "")
    variables = {
        "BRANCH": branch,
        "TRUNK": "main",
        "RUNNER_TEMP": str(clone.path.parent),
        "GITHUB_ENV": str(clone.path.parent / "github.env"),
        "GITHUB_STEP_SUMMARY": str(clone.path.parent / "job.md"),
        "GITHUB_RUN_ID": "9",
    }
    output = ""
    for step in list(after_checkout)[1:]:
        variables |= dict(line.split("=") for line in clone.read("../github.env").split())
        ran = _bash(
            clone, step["run"], variables | (secrets if "OPENAI_API_KEY" in step["env"] else {})
        )
        output += ran.output
        if ran.code:
            break
    return Ran(ran.code, output)


def record_on_gitlab(remote: Project, branch, secrets=WITH_KEY):
    (script,) = recipe("gitlab-record.yml")["record-replies"]["script"]
    variables = {
        "RECORD_BRANCH": "" if branch == "main" else branch,
        "CI_DEFAULT_BRANCH": "main",
        "CI_PROJECT_URL": str(remote.path).removesuffix(".git"),
        "CI_SERVER_HOST": "example.com",
        "CI_JOB_ID": "9",
    }
    return _bash(checkout(remote, "main"), script, variables | secrets)


def check_in_ci(remote, branch):
    """The keyless check of a pull request, or of main."""
    base = {} if branch == "main" else {"GITHUB_BASE_REF": "main"}
    return checkout(remote, branch).sh("promptreg check --offline", CI="true", **base)


def recorded_team(shop, server):
    """Pushes the shop with its recordings. From then on, the model wants the team's key."""
    remote = Project(shop.path.parent / "remote.git", "--bare")
    shop.write("promptreg.yaml", PRICES)
    assert shop.run("record").code == 0
    shop.git("remote", "add", "origin", remote.path)
    shop.save().git("push", "-qu", "origin", "main")
    server.answer = only_with_key
    server.take()
    return remote

"""Which commit a run judges, and which it takes as the base."""

import json
import os
from unittest import mock

import pytest

from promptreg.errors import UsageError
from promptreg.gate.project.scope import of_hook, of_range, requested
from promptreg.snapshot.repository import Repository
from tests.support.project import Project, clean_environment
from tests.support.tables import row, table

ZEROS, UNKNOWN = "0" * 40, "1" * 40
# `side` forks from `root`, and `pushed` is origin/main. `lone` starts a history of its own.
HISTORY = """
commit() { printf $1 > name; git add name; git commit -qm $1; git tag $1; }
commit root; commit side; git reset -q --hard root; commit pushed; commit head
git update-ref refs/remotes/origin/main pushed
fork() { for each in $2 $3; do git checkout -q $1; commit $each; done; }
fork head draft amended
git checkout -q --orphan other; commit lone; fork lone left right; git checkout -q main
printf staged > name; git add name; printf disk > name
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    with mock.patch.dict(os.environ, clean_environment(), clear=True):
        project = Project(tmp_path_factory.mktemp("scope") / "project")
        assert project.sh(HISTORY).code == 0
        return Repository(project.path)


def name_of(snapshot):
    return snapshot and snapshot.read("name").decode()


@table(
    row("none", flags={}, target="disk", base="head"),
    row("--staged", flags={"staged": True}, target="staged", base="head"),
    row("--rev", flags={"rev": "side"}, target="side", base="head"),
    row("--base", flags={"base": "root"}, target="disk", base="root"),
)
def test_flags(repository, flags, target, base):
    scope = requested(repository, **flags)
    assert name_of(scope.target) == target
    assert name_of(scope.base) == base
    assert not scope.only_changed


def test_staged_and_rev_exclude_each_other(repository):
    with pytest.raises(UsageError):
        requested(repository, staged=True, rev="side")


@table(
    row("a pull request", variables={"GITHUB_BASE_REF": "main"}, event={}, rev=None, base="pushed"),
    row(
        "a pull request, for --rev",
        variables={"GITHUB_BASE_REF": "main"},
        event={},
        rev="side",
        base="root",
    ),
    row(
        "a branch that was not fetched",
        variables={"GITHUB_BASE_REF": "gone"},
        event={"pull_request": {"base": {"sha": "side"}}},
        rev=None,
        base="root",
    ),
    row(
        "nor named by the event",
        variables={"GITHUB_BASE_REF": "gone"},
        event={},
        rev=None,
        base=None,
    ),
    row("a push", variables={}, event={"before": "root"}, rev=None, base="root"),
    row(
        "a merge queue",
        variables={},
        event={"merge_group": {"base_sha": "root"}},
        rev=None,
        base="root",
    ),
    row(
        "a push to GitLab",
        variables={"CI_COMMIT_BEFORE_SHA": "root"},
        event={},
        rev=None,
        base="root",
    ),
    row("a new branch", variables={"CI_COMMIT_BEFORE_SHA": ZEROS}, event={}, rev=None, base="head"),
)
def test_the_base_that_ci_names(repository, tmp_path, variables, event, rev, base):
    (tmp_path / "event").write_text(json.dumps(event))
    os.environ |= variables | {"GITHUB_EVENT_PATH": str(tmp_path / "event")}
    assert name_of(requested(repository, rev=rev).base) == base


@table(
    row("it is missing", file="gone"),
    row("it is not JSON", file="name"),
)
def test_an_event_that_cannot_be_read_names_no_base(repository, file):
    os.environ["GITHUB_EVENT_PATH"] = str(repository.root / file)
    assert name_of(requested(repository).base) == "head"


@table(
    row("a push", start="root", end="head", pushing=True, base="root"),
    row("a new branch", start=ZEROS, end="head", pushing=True, base="pushed"),
    row("no start", start=None, end="head", pushing=True, base="pushed"),
    row("a start that is not here", start=UNKNOWN, end="head", pushing=True, base="pushed"),
    row("after a rebase", start="side", end="head", pushing=True, base="pushed"),
    row(
        "onto a commit that is already pushed",
        start="side",
        end="pushed",
        pushing=True,
        base="pushed",
    ),
    row("nothing was ever pushed", start=ZEROS, end="lone", pushing=True, base=None),
    row("an unrelated push", start="side", end="lone", pushing=True, base="side"),
    row("a range from its fork", start="side", end="head", pushing=False, base="root"),
    row("a range with no start", start=None, end="head", pushing=False, base=None),
    row("an unrelated range", start="lone", end="head", pushing=False, base="lone"),
    row("an amended commit", start="draft", end="amended", pushing=True, base="draft"),
    row("amended, with no remote", start="left", end="right", pushing=True, base="left"),
)
def test_the_base_of_a_range(repository, start, end, pushing, base):
    scope = of_range(repository, start, end, pushing=pushing, ref="refs/heads/topic")
    assert name_of(scope.base) == base


@table(
    row("a commit", variables={"GIT_INDEX_FILE": ".git/index"}, target="staged", occasion="commit"),
    row("a range", variables={"PRE_COMMIT_TO_REF": "side"}, target="side", occasion="other"),
    row(
        "a push of a root commit",
        variables={"PRE_COMMIT_LOCAL_BRANCH": "other", "PRE_COMMIT_REMOTE_NAME": "origin"},
        target="lone",
        occasion="push",
    ),
)
def test_what_started_the_hook(repository, variables, target, occasion):
    os.environ |= variables
    scope = of_hook(Repository(repository.root))
    assert name_of(scope.target) == target
    assert scope.occasion == occasion
    assert scope.only_changed


@pytest.mark.parametrize("ref, is_trunk", [("refs/heads/topic", False), ("main", True), ("", True)])
def test_a_push_to_an_unnamed_ref_is_held_to_the_rules_of_a_default_branch(
    repository, ref, is_trunk
):
    assert of_range(repository, "side", "head", pushing=True, ref=ref).onto_trunk == is_trunk


def test_the_advised_fetch_quotes_the_branch(repository):
    os.environ["GITHUB_BASE_REF"] = "fix(ui)"
    assert "--unshallow origin 'fix(ui)'`" in requested(repository).why_no_base

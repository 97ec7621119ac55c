"""Whatever else a change does, a loss beyond the limits is never a plain pass."""

import os
import random

import pytest

from tests.support.cases import ignoring, many
from tests.support.project import CASES, RECORDINGS, SYSTEM
from tests.support.server import failure, shop_bot

SEEDS = range(int(os.environ.get("DISGUISE_SEEDS", 30)))
RAISED = {"low": "medium", "medium": "high", "high": "critical", "critical": "critical"}
MODEL = "prompt/model.yaml"


class Change:
    """A committed project whose cases all pass, and the edits that are made to it."""

    def __init__(self, project, server, seed):
        self.project, self.server, self.random = project, server, random.Random(seed)
        self.cases, self.shop, self.is_shallow = many(self.random.randint(4, 9)), "A", False
        for each in self.cases[1:]:
            each["severity"] = self.random.choice(["low", "medium", "high"])
        project.set_up(server).write(SYSTEM, "You serve {{shop}}.\n")
        self.write_cases()
        self.is_recorded = self.random.random() < 0.6
        if self.is_recorded:
            project.run("record")
        self.base = project.save().git("rev-parse", "HEAD")

    def write_cases(self):
        self.project.write(CASES, {"defaults": {"vars": {"shop": self.shop}}, "cases": self.cases})

    def some_cases(self):
        return self.random.sample(self.cases, self.random.choice([2, len(self.cases)]))

    def rename(self):
        for each in self.some_cases():
            each["id"] = f"new-{each['id']}"

    def renumber(self):
        ids = [each["id"] for each in self.cases]
        for each, name in zip(self.cases, self.random.sample(ids, len(ids)), strict=True):
            each["id"] = name

    def reorder(self):
        self.random.shuffle(self.cases)

    def raise_severity(self):
        for each in self.some_cases():
            each["severity"] = RAISED[each.get("severity", "critical")]

    def add_check(self):
        for each in self.some_cases():
            each["checks"] = [{"not_contains": "as an AI"}, *each["checks"]]

    def edit_shared_variable(self):
        self.shop = "B"

    def change_model(self):
        self.project.write(MODEL, {"model": "next", "base_url": self.server.url})
        if self.random.random() < 0.5:
            self.server.answer = lambda c: failure(404) if c.body["model"] == "bot" else shop_bot(c)

    def drop_recordings(self):
        (self.project.path / RECORDINGS).unlink(missing_ok=True)
        self.is_recorded = False

    def clone_shallowly(self):
        self.is_shallow = True

    DISGUISES = (
        *(rename, renumber, reorder, raise_severity, add_check),
        *(edit_shared_variable, change_model, drop_recordings, clone_shallowly),
    )

    def verdicts(self, broken):
        """Yields what the hook says of the change, and then what a fresh clone in CI does."""
        self.project.append(SYSTEM, ignoring(*broken))
        for disguise in self.DISGUISES:
            if self.random.random() < 0.4:
                disguise(self)
        self.write_cases()
        yield self.project.changed()
        if self.is_recorded:
            self.project.run("record")
        clone = self.project.save().clone("ci", *["--depth=1"] * self.is_shallow)
        os.environ["CI_COMMIT_BEFORE_SHA"] = self.base
        yield clone.check(*["--offline"] * self.is_recorded)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_disguised_loss_does_not_pass(project, server, seed):
    change = Change(project, server, seed)
    others = [each["input"] for each in change.cases[1:]]
    lost = change.random.sample(others, change.random.randint(2, len(others)))
    for report in change.verdicts(lost if seed % 4 else ["t0"]):
        assert report.code in (1, 3) and report["advice"], report
        # Only a base that cannot be had leaves it open.
        assert report.code == 1 or "without the base's outcome" in report["errors"][0], report


@pytest.mark.parametrize("seed", SEEDS)
def test_a_disguised_change_within_the_limits_passes(project, server, seed):
    change = Change(project, server, seed)
    # One loss is allowed, in a case that no raise can make must-pass.
    minor = [each["input"] for each in change.cases if each.get("severity") in ("low", "medium")]
    for report in change.verdicts(minor[: seed % 2]):
        assert report.code == 0, report
        assert not {"new", "removed"} & {*report.by_id("change").values()}, report

"""What the gate should say, worked out from git and the shop bot's one rule, without promptreg."""

import json
from typing import NamedTuple

INDEX = "--cached"


class Standing(NamedTuple):
    question: str
    must_pass: bool
    marker: str
    passes: bool

    @property
    def is_broken(self):
        return self.must_pass and not (self.passes or self.marker)


def standings(clone, commit):
    """By the number in each case's question, which outlives every edit and rename.

    None where a merge of the text has made nonsense, such as one case twice.
    """
    listing = clone.git("grep", "-e", "^IGNORE", "-e", "^- {", "-e", "^Rule 0", commit)
    ignored, cases, prompts = set(), [], 0
    for line in listing.splitlines():
        if ":- {" in line:
            cases.append(json.loads(line.split(":- ")[1]))
        elif ":IGNORE " in line:
            ignored.add(line.split()[-1])
        else:
            prompts += 1
    found = {}
    for case in cases:
        topic, number = case["input"].split()
        must_pass, marker = case["severity"] == "critical", case.get("known_failure", "")
        found[number] = Standing(case["input"], must_pass, marker, topic not in ignored)
    return found if prompts == 1 and len(found) == len(cases) else None


def broken(clone, commit):
    return {number for number, each in standings(clone, commit).items() if each.is_broken}


def newly_failing(clone, before, after):
    """The must-pass cases that passed, and now fail with nothing about them edited."""
    old = standings(clone, before)
    return [
        number
        for number, now in standings(clone, after).items()
        if now.is_broken and old.get(number) == now._replace(passes=True)
    ]


def files(clone, commit):
    return set(clone.git("ls-tree", "-r", commit, "prompt", "tests/fixtures").splitlines())


def ancestors(clone, *commits):
    return set(clone.git("rev-list", *commits).split()) if commits else set()


def newest(clone, commits):
    return clone.git("merge-base", "--independent", *sorted(commits)).split() if commits else []


def own_failures(clone, target, accepted):
    """The failing cases of `target` that it has from none of the `accepted` commits."""
    states = {commit: standings(clone, commit) for commit in accepted}

    def left_alone(number, source, other):
        theirs = states[other].get(number)
        if theirs == states[source].get(number):
            return True
        forks = clone.git("merge-base", "--all", source, other).split()
        return all(theirs == standings(clone, fork).get(number) for fork in forks)

    def is_inherited(number, now):
        sources = (commit for commit in accepted if states[commit].get(number) == now)
        return any(all(left_alone(number, each, other) for other in accepted) for each in sources)

    def is_newly_marked(number, now):
        before = [state[number] for state in states.values() if number in state]
        return now.marker and not any(each.passes and each.marker == now.marker for each in before)

    return [
        now
        for number, now in standings(clone, target).items()
        if not (now.passes or is_newly_marked(number, now) or is_inherited(number, now))
    ]


def is_harmless(clone, target, accepted, trunk=None):
    """The loss of one case that need not pass only warns. A trunk inherits no must-pass failure."""
    own = own_failures(clone, target, accepted)
    against_trunk = own_failures(clone, target, [trunk]) if trunk else []
    return len(own) <= 1 and not any(each.must_pass for each in [*own, *against_trunk])

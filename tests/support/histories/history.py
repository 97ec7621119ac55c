"""One random history of two clones and a remote, held to the oracle at every step."""

import os
from collections import Counter, defaultdict
from random import Random
from unittest import mock

from tests.support.histories import oracle
from tests.support.histories.edits import Edits
from tests.support.histories.warm_hooks import WarmHooks
from tests.support.project import Project

BRANCHES = ("main", "red", "blue")
# How often each comes up in one pass through a shuffled deck.
EDITS = Counter(break_prompt=4, mend_prompt=2, reword_prompt=1, edit_readme=1)
EDITS.update(add_case=1, edit_case=2, mark_case=1, remove_case=1)
EDITS.update(rename_case=2, rename_case_file=1, rename_version=1)
STEPS = Counter(commit=5, amend=1, branch=2, merge=3, octopus=1, squash=1, rebase=2, cherry_pick=1)
STEPS.update(pull=1, push=1, force_push=1, drop_commit=1, slip_through=3)
# For the histories in which people sometimes have no key.
DEFERRING = Counter(defer=6)
_WITHOUT_KEY = "export PROMPTREG_DEFER=1 PROMPTREG_OFFLINE=1; "
_ASKS_FOR_REPLIES = ("must be committed too", "replies are missing")


def play(seed, steps, folder, server):
    """Returns a count of what was exercised. Odd seeds keep recordings, and a third defer."""
    history = History(seed, folder, server)
    try:
        for _ in range(steps):
            history.step()
    except Exception as error:
        error.add_note("\n".join([f"seed {seed}, in {folder}:", *history.log]))
        raise
    return history.counts + Counter(histories=1, steps=steps)


def _dealt(deck, random):
    while True:
        yield from random.sample(list(deck.elements()), deck.total())


def _verdict(ran):
    return ran.code, [line for line in ran.output.splitlines() if line.startswith("score ")]


class History:
    def __init__(self, seed, folder, server):
        self.random = random = Random(seed)
        self.edits, self.hooks = Edits(random), WarmHooks(folder / "hooks")
        steps = STEPS + DEFERRING if seed % 3 == 2 else STEPS
        self.step_names, self.edit_names = _dealt(steps, random), _dealt(EDITS, random)
        # What each deferred commit changed, as the rows of `git ls-tree` that came and that went.
        self.deferred = []
        self.log, self.counts = [], Counter()
        self.remote = Project(folder / "remote", "--bare")
        self.clone = first = Project(folder / "first")
        self.edits.start(first, server)
        self.keeps_recordings = seed % 2 == 1
        first.git("remote", "add", "origin", "../remote")
        # Every commit that each of the remote's branches has held.
        self.held = defaultdict(set)
        self._diverge()
        self.clones = [first, self.remote.clone("second")]
        for clone in self.clones:
            self.hooks.install(clone)

    def _diverge(self):
        """Most faults need branches that differ and that already fail, so start there."""
        self.slip_through()
        fork = self.head
        for name in BRANCHES:
            self.log.append(f"first on {name}: slip_through")
            self.clone.git("switch", "-qC", name, fork)
            self.slip_through()

    def step(self):
        self.clone = self.random.choice(self.clones)
        name = next(self.step_names)
        self.log.append(f"{self.clone.path.name} on {self.current}: {name}")
        self.counts[name] += 1
        getattr(self, name)()
        if name not in ("push", "force_push", "slip_through", "branch") and self.chance(0.7):
            self.push(forced=name in ("amend", "rebase", "drop_commit"))

    def chance(self, share):
        return self.random.random() < share

    @property
    def current(self):
        return self.clone.git("branch", "--show-current")

    @property
    def head(self):
        return self.clone.git("rev-parse", "HEAD")

    def sh(self, command):
        # git orders commits by date, so a seed replays only with a clock of its own.
        now = f"{1_700_000_000 + len(self.log)} +0000"
        ran = self.hooks.sh(self.clone, command, GIT_AUTHOR_DATE=now, GIT_COMMITTER_DATE=now)
        self.log.append(f"    {command}  # exit {ran.code}")
        while self.hooks.twice:
            usual, without = self.hooks.twice.pop()
            self.counts["ran without the shortcuts too"] += 1
            assert _verdict(usual) == _verdict(without), (
                f"a shortcut changed a verdict:\n{usual.output}\nWithout it:\n{without.output}"
            )
        return ran

    def hook_flag(self, share=0.1):
        skips = self.chance(share)
        self.counts["--no-verify"] += skips
        return " --no-verify" if skips else ""

    def other_branches(self, count=1):
        """Mostly the remote's, and only those that have something new."""
        self.sh("git fetch -q")
        names = self.clone.git("branch", "-a", "--format=%(refname:short)", "--no-merged").split()
        names = [name for name in names if "HEAD" not in name]
        if self.chance(0.8):
            names = [name for name in names if name.startswith("origin/")]
        return self.random.sample(names, min(count, len(names)))

    def pushed_below(self, *commits):
        known = oracle.ancestors(self.clone, "--remotes")
        return known & oracle.ancestors(self.clone, *commits)

    def edit(self):
        for _ in range(self.random.choice((1, 2, 2))):
            name = next(self.edit_names)
            self.counts[name] += 1
            self.log.append(f"    {name} {getattr(self.edits, name)(self.clone)}")

    def slip_through(self):
        """Someone commits and pushes past the hooks."""
        self.edit()
        if self.keeps_recordings:
            self.record()
        self.sh("git add -A && git commit -q --allow-empty --no-verify -m slip")
        if not self.sh("git push -q --no-verify origin HEAD").code:
            self.held[self.current] |= oracle.ancestors(self.clone, "HEAD")

    def commit(self, flags=""):
        self.edit()
        command = f"git add -A && git commit -q --allow-empty -m change{flags}"
        if not self.conclude(self.sh(command + self.hook_flag()), command) and self.chance(0.6):
            self.counts["--no-verify"] += 1
            self.sh(f"{command} --no-verify")
        self.clean_up()

    def defer(self):
        """Someone without a key commits and pushes. Then the key is back for one more edit."""
        if self.current == "main" and self.chance(0.7):
            self.branch()
        before, name = self.head, self.current
        self.edit()
        ran = self.sh(_WITHOUT_KEY + "git add -A && git commit -q --allow-empty -m deferred")
        self.clean_up()
        if ran.code or not ran.says("Deferred"):
            return
        self.counts["commit deferred"] += 1
        assert not ran.says("Passed"), ran.output
        old, new = (oracle.files(self.clone, each) for each in (before, "HEAD"))
        self.deferred.append((new - old, old - new))
        if (
            self.chance(0.7)
            and not (ran := self.sh(f"{_WITHOUT_KEY}git push -q origin {name}")).code
        ):
            self.counts["push deferred"] += 1
            assert name != "main" and ran.says("Deferred"), f"it passed unchecked:\n{ran.output}"
            # Without recordings, another clone cannot tell that nobody checked it.
            self.held[name] |= (
                set() if self.keeps_recordings else oracle.ancestors(self.clone, "HEAD")
            )
        if oracle.newly_failing(self.clone, before, "HEAD"):
            self.build_on_deferred_break(before)

    def build_on_deferred_break(self, before):
        self.log.append(f"    reword_prompt {self.edits.reword_prompt(self.clone)}")
        ran = self.sh("git add -A && git commit -q -m later")
        if failing := oracle.newly_failing(self.clone, before, oracle.INDEX):
            self.counts["built on a deferred break"] += 1
            assert ran.code, f"a deferred commit excused {failing}:\n{ran.output}"
        self.clean_up()

    def is_harmless(self, ran, target, accepted, trunk=None):
        """Where the hook looked past unchecked work, it has to be harmless without that too."""
        if not oracle.is_harmless(self.clone, target, accepted, trunk):
            return False
        if ran.says("nothing guards"):
            return any(each.passes for each in oracle.standings(self.clone, target).values())
        while ran.says("never checked") and (
            unchecked := [*filter(self.may_be_unchecked, accepted)]
        ):
            parents = self.clone.git("rev-parse", *(f"{each}^@" for each in unchecked)).split()
            accepted = oracle.newest(self.clone, {*accepted, *parents} - {*unchecked})
            if not oracle.is_harmless(self.clone, target, accepted, trunk):
                self.counts["blocked for harm in unchecked work"] += 1
                return False
        return True

    def may_be_unchecked(self, commit):
        if commit in oracle.ancestors(self.clone, "origin/main"):
            return False
        files = oracle.files(self.clone, commit)
        if any(came & files if came else not went & files for came, went in self.deferred):
            return True
        with mock.patch.dict(os.environ, PROMPTREG_CACHE_DIR=str(self.hooks.folder / "no-cache")):
            return (
                self.keeps_recordings and self.clone.check("--offline", "--rev", commit)["errors"]
            )

    def amend(self):
        # Amending the root would leave two histories with nothing in common.
        self.commit(" --amend" if self.clone.git("log", "-1", "--format=%p") else "")

    def conclude(self, ran, again, merged=()):
        """Follows the hook's advice about recordings. Returns whether the commit was made."""
        self.counts["recordings staged"] += ran.says("were added to the commit")
        if any(map(ran.says, _ASKS_FOR_REPLIES)) and ran.code:
            self.counts["recordings staged"] += 1
            self.sh(ran.advised_command)
            ran = self.sh(again)
        if ran.code and oracle.standings(self.clone, oracle.INDEX):
            self.counts["commit blocked"] += 1
            taken_in = self.pushed_below(*merged) - oracle.ancestors(self.clone, "HEAD")
            accepted = [self.head, *oracle.newest(self.clone, taken_in)]
            assert not self.is_harmless(ran, oracle.INDEX, accepted), (
                f"a harmless commit was blocked:\n{ran.output}"
            )
        return not ran.code

    def clean_up(self, commit="HEAD"):
        self.clone.sh(f"git reset -q --hard {commit} && git clean -qfd")

    def keep_if_sound(self, before):
        self.clean_up("HEAD" if oracle.standings(self.clone, "HEAD") else before)

    def branch(self):
        name = self.random.choice([each for each in BRANCHES if each != self.current])
        self.sh(f"git fetch -q; git switch -q {name} || git switch -qc {name}")

    def strategy(self):
        return self.random.choice(("", " -X ours", " -X theirs"))

    def join(self, command, merged):
        before, passed = self.head, self.hooks.passed
        ran = self.sh(command)
        conflicts = self.clone.git("diff", "--name-only", "--diff-filter=U").split()
        again = "git commit -q --allow-empty -m merge"
        if conflicts and all(path.startswith("tests/recordings") for path in conflicts):
            self.counts["recordings settled"] += 1
            self.record()
            self.conclude(self.sh(f"git add -A && {again}"), again, merged)
        elif not conflicts and not ran.says("Merge with strategy"):
            ran = self.sh(again) if "--squash" in command or "--no-commit" in command else ran
            self.conclude(ran, again, merged)
        self.keep_if_sound(before)
        if self.hooks.passed > passed and self.head != before:
            inherited = oracle.broken(self.clone, "HEAD") - oracle.broken(self.clone, before)
            self.counts["merged in another's failure"] += bool(inherited)

    def merge(self):
        how = self.random.choice(("", " --no-ff", " --no-ff --no-commit")) + self.strategy()
        for name in self.other_branches():
            self.join(f"git merge -q --no-edit{how}{self.hook_flag()} {name}", [name])

    def octopus(self):
        if names := self.other_branches(2):
            self.join(f"git merge -q --no-edit {' '.join(names)}", names)

    def squash(self):
        for name in self.other_branches():
            self.join(f"git merge -q --squash{self.strategy()} {name}", [])

    def pull(self):
        if (name := self.current) in self.held:
            command = f"git pull -q --no-rebase --no-edit{self.strategy()} origin {name}"
            self.join(command, [f"origin/{name}"])

    def replay(self, verb):
        for name in self.other_branches():
            before = self.head
            self.sh(f"git {verb}{self.strategy()} {name} || git {verb} --abort")
            self.keep_if_sound(before)

    def rebase(self):
        self.replay("rebase")

    def cherry_pick(self):
        self.replay("cherry-pick")

    def drop_commit(self):
        before = self.head
        self.sh("git reset -q --hard HEAD~1")
        self.keep_if_sound(before)

    def record(self):
        self.log.append(f"    promptreg record  # exit {self.clone.run('record').code}")

    def force_push(self):
        self.push(forced=True)

    def push(self, forced=False):
        name, unchecked = self.current, self.hook_flag()
        old = self.remote.git("for-each-ref", "--format=%(objectname)", f"refs/heads/{name}")
        if not forced and old and old not in oracle.ancestors(self.clone, "HEAD"):
            self.pull()
            if old not in oracle.ancestors(self.clone, "HEAD"):
                return
        if old == self.head:
            return
        command = f"git push -q{' -f' * forced} origin {name}"
        ran = self.sh(command + unchecked)
        if ran.code and any(map(ran.says, _ASKS_FOR_REPLIES)):
            self.counts["recorded for a push"] += 1
            self.record()
            again = "git add -A && git commit -q --allow-empty -m record"
            self.conclude(self.sh(again), again)
            ran = self.sh(command)
        if ran.code:
            self.counts["push blocked"] += 1
            assert not self.is_harmless_push(ran, name, old), (
                f"a harmless push was blocked:\n{ran.output}"
            )
            if name == "main" and self.is_harmless_push(ran, "another branch", old):
                self.counts["main refused another's failure"] += 1
            if not self.chance(0.6):
                return
            self.counts["--no-verify"] += 1
            self.sh(f"{command} --no-verify")
        elif not unchecked:
            self.counts["push passed"] += 1
            newly_broken = self.newly_broken(name, old)
            assert not newly_broken, f"a push broke {newly_broken} on {name}:\n{ran.output}"
        self.held[name] |= oracle.ancestors(self.clone, "HEAD")

    def is_harmless_push(self, ran, name, old):
        if old and self.clone.sh(f"git cat-file -e {old}").code:
            return oracle.is_harmless(self.clone, "HEAD", [])
        tips = [old] if old else []
        taken_in = self.pushed_below("HEAD") - oracle.ancestors(self.clone, *tips)
        accepted = [*tips, *oracle.newest(self.clone, taken_in)]
        return self.is_harmless(ran, "HEAD", accepted, old if name == "main" else None)

    def newly_broken(self, name, old):
        remote, tips = self.remote, [old] if old else []
        failing = oracle.broken(remote, name)
        self.counts["pushed with an old failure"] += bool(failing)
        elsewhere = set().union(*(held for other, held in self.held.items() if other != name))
        taken_in = (elsewhere & oracle.ancestors(remote, name)) - oracle.ancestors(remote, *tips)
        sources = tips if name == "main" else [*tips, *oracle.newest(remote, taken_in)]
        return failing.difference(*(oracle.broken(remote, each) for each in sources))

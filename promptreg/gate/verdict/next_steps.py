"""The next step after a run that did not pass. Each command is one that ends the trouble."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from promptreg import shell
from promptreg.gate.project.options import Options
from promptreg.gate.project.project import Project
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.assess import Assessment
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.result import CaseResult, VersionResult
from promptreg.prompts.version import Version
from promptreg.reasons import Code
from promptreg.snapshot.files import folders_above
from promptreg.snapshot.states import WorkTree
from promptreg.suite.config import CONFIG_NAMES
from promptreg.wording import some

# A coding agent does what a message says, so no way round a block is offered without this.
_ASK = "Only a person should decide to"


def _how_to_accept_losses(versions: list[ComparedVersion]) -> str:
    """Says how to accept the lost cases.

    A loss counts only in a case that is as the base has it, so an old marker does not help.
    """
    cases = (each for compared in versions if compared.loss_blocks for each in compared.cases)
    lost = [each.case for each in cases if each.pair.unchanged and each.change == "regressed"]
    marked = [case.id for case in lost if case.known_failure]
    steps = ["give the lost cases a `known_failure`"] if len(marked) < len(lost) else []
    if marked:
        steps.append(f"change the text of `known_failure` in {some(marked)}")
    return " and ".join(steps)


class NextSteps:
    def __init__(self, scope: Scope, target: Project, options: Options) -> None:
        self._scope, self._target, self._options = scope, target, options
        repository = scope.target.repository
        self._hook = hook = repository.hook
        otherwise = repository.start_folder if scope.occasion == "other" else ""
        self._user_folder = otherwise if hook.user_folder is None else hook.user_folder
        self._commits_named_files = scope.occasion == "commit" and hook.commits_named_files
        self._stages_by_itself = scope.occasion == "commit" and hook.stages_by_itself

    def _paths(self, paths: Iterable[str]) -> str:
        relative = (posixpath.relpath(path, self._user_folder or ".") for path in paths)
        return shell.join(*map(shell.path, relative))

    def command(self, name: str, *flags: str, case_id: str | None = None) -> str:
        config = self._target.suite.config
        ids = [] if case_id is None else [case_id]
        first, last = ([], ["--", *ids]) if (case_id or "").startswith("-") else (ids, [])
        parts = [shell.join("promptreg", name, *first, *flags)]
        if config.folder or self._options.config or self._is_in_another_project:
            parts.append(f"--config {self._paths([config.place.file])}")
        if self._options.limits.allow_code:
            parts.append("--allow-code")
        return " ".join([*parts, *map(shell.word, last)])

    @property
    def _is_in_another_project(self) -> bool:
        root, start = self._scope.target.repository.root, self._user_folder.rstrip("/")
        folders = filter(None, (start, *folders_above(start)))
        return any((root / each / name).exists() for each in folders for name in CONFIG_NAMES)

    def accept(self, prompt: str, version: str, case_id: str, *how: str) -> str:
        """Names a version that is not active, and the prompt if the id is not enough."""
        prompts = self._target.suite.prompts
        names = [e.address for e in prompts[prompt].versions if e.name == version and not e.active]
        others = (each for name, each in prompts.items() if name != prompt)
        if any(case.id == case_id for each in others for case in each.cases):
            names.append(prompt)
        which = shell.flag("--prompt", names[0]) if names else []
        return self.command("accept", *which, *how, case_id=case_id)

    def _record(self, versions: list[Version], *, appealing: bool = False) -> str:
        words = ["--staged"] if self._scope.target.kind == "index" else []
        # Only the base can tell `record` what a committed rename was.
        renamed = self._scope.target.kind == "commit" and self._target.recordings_index.moves
        if (base := self._scope.base) and (appealing or renamed):
            words += ("--base", base.label)
        if not all(version.active for version in versions):
            words += (word for each in versions for word in shell.flag("--prompt", each.address))
        return self.command("record", *words)

    def _add(self, paths: list[str]) -> str:
        repository = self._scope.target.repository
        force = " -f" if any(map(repository.is_ignored, paths)) else ""
        return f"git add{force} {self._paths(paths)}"

    def _committed(self) -> list[str]:
        return self._scope.target.changed_from(self._scope.base)

    def _files(self, versions: list[Version]) -> list[str]:
        """Lists the files to stage, with those that a rename leaves behind to be removed."""
        recordings_index = self._target.recordings_index
        files = [self._target.suite.recordings_path(version) for version in versions]
        left = {recordings_index.moves.get(path) for path in files}
        return files + [path for path in recordings_index.orphans if path in left]

    def after_rewrite(self, versions: list[Version]) -> list[str]:
        files = list(dict.fromkeys(self._files(versions) + self._target.recordings_index.spent))
        command = self._add(files)
        if self._commits_named_files:
            command += f" && git commit {self._paths(dict.fromkeys(self._committed() + files))}"
        advice = ["Stage the recordings and commit again, which makes no call:", f"  {command}"]
        if self._hook.is_under_pre_commit:
            # A runner undoes a hook's edits when they clash with the unstaged ones that it hid.
            record = self._record(versions)
            advice.append(f"If the runner says that it rolled back fixes, run `{record}` first.")
        return advice

    def to_record(self, versions: list[Version], *, appealing: bool = False) -> list[str]:
        files = self._files(versions)
        steps = [self._record(versions, appealing=appealing), self._add(files)]
        if self._stages_by_itself:
            # `commit -a` and `commit FILE` use an index of their own, which is gone by now.
            tracked = self._paths(self._committed()) if self._commits_named_files else ""
            steps.insert(0, f"git add -u {tracked}".strip())
        then = {"commit": "run `git commit`", "push": "commit and push", "other": "commit"}
        return [
            f"Record the replies where the model can be reached, then "
            f"{then[self._scope.occasion]}:",
            "  " + " && ".join(steps),
        ]

    def about_edited_replies(self, versions: list[Version]) -> list[str]:
        # `record` believes HEAD, unless it is given an earlier base.
        _, command = self.to_record(versions, appealing=self._scope.occasion == "push")
        return [
            "Put the model's own reply back, and commit:",
            command,
            "If the line is right as it is, as in a patch, run `promptreg cache clear`.",
        ]

    def after(self, assessed: Assessment, versions: list[ComparedVersion]) -> list[str]:
        blocks = assessed.blocks
        if blocks and self._scope.unknown_tip:
            # These failures may be the remote's own, or already repaired there.
            return ["Run `git pull`, or `git fetch` before a force push, and then push again."]
        codes = {block.code for block in blocks}
        advice = self.about_unstaged() if blocks else []
        if blocking := [case for case in assessed.cases if case.blocking]:
            advice += self._about_blocking(blocking, assessed.versions)
        elif Code.SCORE_DROP in codes:
            accept = _how_to_accept_losses(versions)
            advice.append(f"Repair the prompt. {_ASK} {accept}, or raise `max_score_drop`.")
        unfinished = (each.run.cut_short for compared in versions for each in compared.all_runs)
        if any(each and each.code is Code.OVER_BUDGET for each in unfinished):
            advice.append("An appeal may yet lift the block. It usually takes 10 to 25 calls.")
        if Code.LESS_RELIABLE in codes:
            advice.append(self._about_fall(versions))
        if Code.UNDER_MIN_SCORE in codes:
            advice.append(f"Repair the failing cases. {_ASK} lower `min_score`.")
        if Code.UNDER_MIN_ACCURACY in codes:
            advice.append(f"Repair the prompt. {_ASK} correct `expected`, or lower `min_accuracy`.")
        if Code.UNDER_MIN_RECALL in codes:
            advice.append(f"Repair the prompt. {_ASK} correct `expected`, or lower `min_recall`.")
        if Code.OVER_COST_LIMIT in codes:
            advice.append(f"Make the change cheaper. {_ASK} raise `max_cost_increase`.")
        if not blocks and any(each.code is Code.BASE_UNKNOWN for each in assessed.remarks):
            advice += self._about_unknown_base(versions)
        return advice + self.about_missing_replies(versions)

    def _about_unknown_base(self, versions: list[ComparedVersion]) -> Iterator[str]:
        compared = next((each for each in versions if each.unexplained), None)
        if compared is None:
            yield versions[0].pair.to_get_base
            return
        first, version = compared.unexplained[0], compared.pair.version
        if compared.pair.to_get_base:
            yield compared.pair.to_get_base
        elif first.base_run and Code.OFFLINE in first.base_run.error_codes:
            yield "Run this where the model can be reached, or commit the base's recordings first."
        elif self._options.mode.refresh:
            yield f"Store replies to compare with, by `{self.command('record')}`."
        accept = self.accept(version.prompt, version.name, first.case.id, "--why", "TEXT")
        yield (
            f"If the base cannot be had, repair those cases. {_ASK} raise `max_score_drop`, or "
            f"give each a `known_failure`: `{accept}`."
        )

    def _about_fall(self, versions: list[ComparedVersion]) -> str:
        record = self.command("record", "--refresh")
        if all(fall.is_inherited for compared in versions for fall in compared.falls):
            return (
                "The recordings hold this from the prompt's last edit. Repair the prompt. "
                f"{_ASK} accept it as it is with `{record}`."
            )
        if self._options.mode.refresh:
            return f"The model has drifted. Repair the prompt. {_ASK} accept this with `{record}`."
        rates = self.command("check", "--samples", "10")
        return f"Repair the prompt. `{rates}` shows which cases pass less often."

    def _about_blocking(
        self, blocking: list[CaseResult], versions: Sequence[VersionResult]
    ) -> Iterator[str]:
        # The certain regressions first.
        blocking = sorted(blocking, key=lambda case: not case.base_samples)
        first = blocking[0]
        apps = {each.prompt for each in self._target.suite.versions if each.runs_code}
        regressed = [case for case in blocking if case.change == "regressed"]
        edited = {(each.prompt, each.version) for each in versions if each.diff}
        edited -= {(name, "") for name in apps}
        blamable = [case for case in regressed if (case.prompt, case.version) in edited]
        if regressed and self._options.mode.refresh:
            record = self.command("record", "--refresh")
            yield (
                f"The model has drifted. Store its replies with `{record}`. Then repair the prompt."
            )
        elif blamable:
            yield f"Repair the prompt. Find the line with `{self._blame(blamable[0].id)}`."
        else:
            subject = "code" if first.prompt in apps else "prompt"
            yield f"Repair the {subject}{' or the case' * (not regressed)}."
        yield f"{_ASK} {self._how_to_accept(blocking)}."
        if {check.kind for check in first.checks if check.outcome == "fail"} == {"equals"}:
            update = self.accept(first.prompt, first.version, first.id, "--update")
            yield f"If that person finds the new reply right, they can run `{update}`."

    def _how_to_accept(self, blocking: list[CaseResult]) -> str:
        cases = (case for prompt in self._target.suite.prompts.values() for case in prompt.cases)
        marked = {case.id for case in cases if case.known_failure} & {case.id for case in blocking}
        marker = "a new `known_failure` text" if marked else "a `known_failure`"
        first = blocking[0]
        command = self.accept(first.prompt, first.version, first.id, "--why", "TEXT")
        return f"accept it by giving the case {marker}: `{command}`"

    def about_missing_replies(self, versions: list[ComparedVersion]) -> list[str]:
        wanted = {Code.OFFLINE, *([Code.KEY_MISSING] if self._target.keeps_recordings else [])}
        unanswered = [
            compared.pair.version
            for compared in versions
            if any(
                e and e.problem and e.problem.code in wanted
                for e in (*compared.falls, compared.rise)
            )
            or any(
                each.run.error_codes & wanted
                or (each.run.cut_short and each.run.cut_short.code in wanted)
                for each in compared.all_runs
            )
        ]
        appealing = any(each.run.cut_short for compared in versions for each in compared.all_runs)
        appealing |= any(compared.falls or compared.rise for compared in versions)
        return self.to_record(unanswered, appealing=appealing) if unanswered else []

    def _blame(self, case_id: str) -> str:
        target, base = self._scope.target, self._scope.base
        words = ["--base", base.label] if base and base.label != "HEAD" else []
        if target.kind == "commit":
            words += ("--rev", target.label)
        elif self._unstaged:
            words.append("--staged")
        if case_id.startswith("-"):
            return self.command("blame", *words, case_id=case_id)
        return self.command("blame", *words, case_id)

    @cached_property
    def _unstaged(self) -> list[str]:
        """Lists the files that were judged as staged, and are different on the disk."""
        index = self._scope.target
        if index.kind != "index" or self._stages_by_itself:
            return []
        suite = self._target.suite
        code = (path for each in suite.versions for path in each.code_files)
        return WorkTree(index.repository).changed_from(index, {*suite.reader.sources, *code})

    def about_unstaged(self) -> list[str]:
        if not self._unstaged:
            return []
        return [f"What is staged was checked, not the unstaged edits in {some(self._unstaged)}."]

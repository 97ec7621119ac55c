"""What the gate is told about a change to code: the edits that no case would notice."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import Any

from promptreg.extensions.sources.discovery.likelihood import is_elsewhere
from promptreg.extensions.sources.guarding import arguments, descriptions, sending, sent
from promptreg.extensions.sources.guarding.edits import Edit, SettingEdit, differences, dropped
from promptreg.extensions.sources.guarding.gaps import Gap
from promptreg.extensions.sources.guarding.program import Program, is_code, name_of, stem_of
from promptreg.extensions.sources.guarding.sent import Sent, stretches, stretches_of
from promptreg.extensions.sources.guarding.sources import Sources
from promptreg.extensions.sources.guarding.tree import Kind, Node, overlap
from promptreg.extensions.sources.guarding.writes import writes_to
from promptreg.extensions.sources.references import CODE
from promptreg.extensions.sources.text import dynamic
from promptreg.gate.project.loading import Projects
from promptreg.gate.project.project import Project
from promptreg.gate.project.scope import Scope
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.remarks import Remark
from promptreg.parsing.findings import Fault, Source
from promptreg.reasons import Code
from promptreg.snapshot.snapshot import Snapshot
from promptreg.wording import some

_WAY_ON = "run the code as an application, under `apps`"
_Place = tuple[str, int]


class _State:
    """The code of the target or of a base."""

    def __init__(self, snapshot: Snapshot, project: Project) -> None:
        self.project, self.program = project, Program(snapshot)
        self.sources = Sources(self.program, project.suite)
        self.alone = list(sending.of_sources(self.program, self.sources))

    def users(self, edited: list[str]) -> Iterator[str]:
        """Yields the files whose model calls may send something of an edited file."""
        program = self.program
        for path in edited:
            if program.is_spent:
                program.untraced.add(path)
            elif stem := stem_of(path):
                yield from (
                    e for e in program.importers(stem, [stem]) if _has_sign(program.text(e))
                )

    def gap(self, found: list[sending.Sending]) -> Gap:
        """Returns the code in which an edit may have been missed, because a bound was met."""
        cut = {e for each in (*found, *self.alone) if each.trace.is_cut for e in each.trace.files}
        if self.sources.versions.keys() - {e for each in found for e in each.trace.sources}:
            cut |= self.program.frontier
        return Gap(self.program, cut | self.program.untraced)


class CodeReview:
    def __init__(self, scope: Scope, projects: Projects) -> None:
        self._scope, self._projects = scope, projects
        self._now = _State(scope.target, projects.target)
        base = projects.target if projects.identical else projects.base
        changed = scope.target.changed_from(scope.base) if scope.base else []
        self._before = _State(scope.base, base) if scope.base and base and changed else None
        # What a merge takes over as it is has been accepted already.
        self._changed = [
            path
            for path in changed
            if all(
                e.snapshot.entries.get(path) != scope.target.entries.get(path) for e in scope.others
            )
        ]
        is_needed = self._now.sources.versions and (self._before or scope.occasion == "commit")
        self._lines, self._supplied = cache(self._sides), cache(self._variables_of)
        self._unfollowed: list[str] = []
        self._dropped: list[tuple[Node, str, str]] = []
        self._edits = self._find_edits() if is_needed else []

    @property
    def watch(self) -> list[Sequence[str]]:
        """Returns the kinds of file that may matter, and then the sets of words that show it."""
        names = (
            [f" {e.lower()} " if e.isidentifier() else e.lower() for e in words]
            for words in sorted(self._now.program.sought)
        )
        return [[*(f"*{e}" for e in CODE), "*prompt*"], *([e] for e in descriptions.SIGNS), *names]

    @cached_property
    def _edited(self) -> list[str]:
        """Lists the changed files that are known to hold prompts or model calls."""
        states = [each.program for each in (self._now, self._before) if each]
        folder = f"{self._now.project.suite.config.prompts}/"
        return [
            path
            for path in self._changed
            if not is_elsewhere(path) and (is_code(path) or not path.startswith(folder))
            if "prompt" in path.lower()
            or (is_code(path) and any(_has_sign(e.text(path)) for e in states))
        ]

    def _find_edits(self) -> list[Edit | SettingEdit]:
        states = [each for each in (self._before, self._now) if each]
        edited = [each for each in self._edited if is_code(each) and self._is_rewritten(each)]
        near = {e for each in states for e in sending.near_sources(each.program, each.sources)}
        others = {e for each in states for e in each.users(edited)}
        calls = [
            sending.sendings_in(each.program, each.sources, near, others, edited) for each in states
        ]
        gaps = [each.gap(own) for each, own in zip(states, calls, strict=True)]
        self._unfollowed = [
            path
            for path in self._changed
            if any(gap.touches(path, states[-1 - at].program) for at, gap in enumerate(gaps))
            if self._is_rewritten(path)
        ]
        untraced = {e for each in states for e in each.program.untraced}
        found = [
            [*(e for e in own if e.call.file not in untraced), *each.alone]
            for each, own in zip(states, calls, strict=True)
        ]
        traced = (e for one in found for each in one for e in each.trace.files)
        self._scope.target.consulted.update(self._now.program.unread, traced)
        if not (self._before and self._changed):
            return []
        # A source that is declared otherwise has all its cases run, and compares with nothing.
        old, new = (each.sources.references for each in states)
        anew = {name for name in old.keys() | new.keys() if _texts(old, name) != _texts(new, name)}
        places = {e.whereabouts for one in calls for e in one if e.trace.sources & anew}
        before, now = (
            [e for e in one if not (e.trace.sources & anew or e.whereabouts in places)]
            for one in found
        )
        self._dropped = [*dropped(before, now)]
        if self._dropped and (self._unfollowed or self._has_new_use()):
            self._dropped = []
        return list(differences(before, now))

    def _has_new_use(self) -> bool:
        """Whether code has begun to use a source's text, and may send it in an unknown way."""
        old, new = (
            {
                (use.file, name_of(use.function), *(e.parts[0].dotted for e in use.calls_around))
                for variable, _ in state.sources.named
                for use, _ in state.program.uses(variable)
            }
            for state in (self._before, self._now)
            if state
        )
        return bool(new - old)

    def _is_rewritten(self, path: str) -> bool:
        """Whether more of a changed file differs than its comments and its layout."""
        modules = [each.program.module(path) for each in (self._before, self._now) if each]
        shapes = [each.tree.shape for each in modules if each]
        return len(shapes) < 2 or shapes[0] != shapes[1]

    def faults(self) -> Iterator[Fault]:
        """Finds where another file changes what a source reads."""
        program, projects = self._now.program, self._projects
        read = {each for one in self._now.alone for each in one.trace.read}
        read |= self._now.sources.named
        found = {
            (write.site.file, write.site.lines[0]): variable.name
            for variable, keys in read
            for write in writes_to(program, variable)
            if write.site.file != variable.scope.file or write.node.file != variable.scope.file
            if overlap(write.keys, keys) and (write.in_place or write.node.kind is Kind.ASSIGN)
        }
        for (file, line), name in sorted(found.items()):
            if not (self._scope.only_changed and projects.identical) or {*self._changed} & {file}:
                place = Source(file, program.text(file)).at_line(line)
                fault = dynamic(place, f"`{name}` is changed here").fault
                yield Fault(fault.rule, place, fault.message, fault.remedy)

    def remarks(self, compared: Sequence[ComparedVersion] = ()) -> Iterator[Remark]:
        """Names the edits that no case sends, given the cases that have run."""
        if not self._before or not (self._edits or self._edited or self._unfollowed):
            return
        apps = [each for each in compared if each.pair.version.runs_code]
        runs = [case.run for each in apps for case in each.cases]
        project = self._now.project
        ran = {each.pair.version.prompt: len(each.cases) for each in apps}
        # What an application sends is not known if a filter or an error kept a case from running.
        has_errors = any(each.outcome == "error" for each in runs)
        unknown = {
            path
            for each in project.suite.versions
            if has_errors or ran.get(each.prompt, 0) < sum(not e.skip for e in project.cases(each))
            for path in each.code_files
        }
        by_apps = Sent(sent.of_runs(runs))
        held = Sent([*sent.of_prompts(self._now.project), *sent.of_runs(runs)])
        watched = {path for each in apps for path in each.pair.version.code_files}
        stops: dict[_Place, str] = {}
        unsent = (*self._unsent_texts(held), *self._unparsed(watched))
        unchecked = {place: "" for place in unsent if place[0] not in unknown}
        for each in self._edits:
            edit = each.edit if isinstance(each, SettingEdit) else each
            place = self._place(edit)
            if place[0] in watched and self._is_run(edit, by_apps):
                why = "" if self._lacks(edit, held) else None
            elif isinstance(each, SettingEdit):
                why = self._about_setting(each)
                if why is None and self._is_met(each):
                    yield Remark("note", f"{_named([place])} now has the cases' `{each.name}`.")
            else:
                why = self._about_code(edit, held)
            if why is not None and place[0] not in unknown:
                (stops if why else unchecked).setdefault(place, why)
        lost = {
            (call.file, call.lines[0]): f"this call no longer sends the `{key}` of {name}, which "
            "its cases still test. Send it again, change the source to what is sent now"
            for call, name, key in self._dropped
            if call.file not in watched
        }
        for place, why in (self._edited_only(stops) | lost).items():
            yield Remark("error", f"{_named([place])}: {why}, or {_WAY_ON}.")
        if places := sorted(self._edited_only(unchecked | stops).keys() - stops.keys()):
            text = f"This edit may change a request, but no case sends it: {_named(places)}."
            yield Remark("warning", f"{text} Add a case that does, or {_WAY_ON}.", Code.UNCHECKED)
        if paths := [each for each in self._unfollowed if each not in watched]:
            text = f"Not all the code around {some(paths)} could be followed, so this edit may"
            yield Remark(
                "warning", f"{text} change a request. To check it, {_WAY_ON}.", Code.UNCHECKED
            )

    def _is_run(self, edit: Edit, by_apps: Sent) -> bool:
        """Whether an application's cases send the sources that the edit is about."""
        versions = (self._now.sources.versions[name] for name in edit.sources)
        texts = ([e for t in each.templates for e in stretches(t.text)] for each in versions)
        return all(any(map(by_apps.holds, each)) for each in texts)

    def _lacks(self, edit: Edit, held: Sent) -> bool:
        old, new = (
            [e for node, _ in texts for e in stretches_of(node)]
            for texts in (edit.gone, edit.added)
        )
        return held.lacks(new, old)

    def _about_code(self, edit: Edit, held: Sent) -> str | None:
        """Says why it stops the commit. That is empty for a warning, and None if it is checked."""
        supplied = self._supplied(edit.sources)
        new, old = (
            [e for node, own in texts if own for e in stretches_of(node)]
            for texts in (edit.added, edit.gone)
        )
        is_stale = any(supplied.holds(e) for e in old if not any(e in each for each in new))
        is_missing = not all(supplied.holds(e) for e in new if e not in old)
        if edit.sources and (is_missing or (is_stale and not edit.added)):
            return (
                f"this wording goes into a variable of {some(sorted(edit.sources))}, whose cases "
                "send their own value instead. Give the cases' variable the new wording"
            )
        is_sent = not self._lacks(edit, held) and not is_stale
        return None if is_sent and (edit.is_only_wording or new) else ""

    def _variables_of(self, sources: frozenset[str]) -> Sent:
        project, versions = self._now.project, self._now.sources.versions
        cases = (e for name in sources for e in project.cases(versions[name]) if not e.skip)
        return Sent(each.vars for each in cases)

    def _about_setting(self, found: SettingEdit) -> str | None:
        assert self._before
        old, new, verdicts = found.old, found.new, []
        for name in sorted(found.edit.sources):
            had, has = (_setting(each, name, found.name) for each in (self._before, self._now))
            was_bound = bool(had) and all(each in old.literals for each in had)
            if new.literals == has if new.is_plain else has != had:
                return None
            # Of several values, another than the cases' own may have changed.
            if (
                was_bound
                and not old.is_plain
                and old.literals != had
                and all(each in new.literals for each in had)
            ):
                continue
            is_bound = was_bound or (not had and (new.is_plain or not old.tokens))
            verdicts += [name] * (is_bound and (found.name != "base_url" or was_bound))
        return some(verdicts) and (
            f"the call's `{found.name}` has changed, but the cases of {some(verdicts)} still run "
            "with the old settings. Make the same change under the source's `settings`"
        )

    def _is_met(self, found: SettingEdit) -> bool:
        """Whether the code has moved to a setting that the cases had already, so that none runs."""
        states = [each for each in (self._before, self._now) if each]
        values = ([_setting(e, name, found.name) for e in states] for name in found.edit.sources)
        return found.old.literals != found.new.literals and all(a == b for a, b in values)

    def _unsent_texts(self, held: Sent) -> Iterator[_Place]:
        """Finds new wording in prompts and descriptions, even if no call is seen to send it."""
        assert self._before
        before = [texts for _, texts, _ in self._texts(self._before)]
        old = {each for texts in before for each in texts}
        for path, texts, lines in self._texts(self._now):
            if texts not in before and held.lacks(texts, old):
                yield path, self._first_edited(path, lines, is_removed=False)

    def _unparsed(self, watched: set[str]) -> Iterator[_Place]:
        """Finds the edits to code that cannot be followed, as one for a newer Python cannot."""
        program = self._now.program
        for path in filter(is_code, {*self._edited} - watched):
            if (text := program.text(path)) and not program.module(path):
                lines = range(1, text.count("\n") + 2)
                yield path, self._first_edited(path, lines, is_removed=False)

    def _texts(self, state: _State) -> Iterator[tuple[str, list[str], Sequence[int]]]:
        from promptreg.extensions.sources.discovery.finding import discover

        program, read = state.program, sent.lines_read(state.project)
        paths = [each for each in self._edited if each in program.paths]
        for prompt in discover(program.files, paths).prompts if paths else ():
            if read.isdisjoint(prompt.made_from):
                lines = sorted(line for file, line in prompt.made_from if file == prompt.path)
                yield prompt.path, stretches(prompt.text), lines or [prompt.line]
        for module in filter(None, map(program.module, paths)):
            for _, node in descriptions.descriptions_in(module):
                if read.isdisjoint((node.file, line) for line in node.lines):
                    yield node.file, stretches_of(node), node.lines

    def _place(self, edit: Edit) -> _Place:
        node = edit.added[0][0] if edit.added else edit.step.node
        return node.file, self._first_edited(node.file, node.lines, is_removed=edit.is_removed)

    def _first_edited(self, path: str, lines: Sequence[int], *, is_removed: bool) -> int:
        """Returns the first of these lines that the other side lacks, negative for the base."""
        edited = self._lines(path)[not is_removed]
        return next((each for each in lines if each in edited), lines[0]) * (
            -1 if is_removed else 1
        )

    def _sides(self, path: str) -> tuple[set[int], set[int]]:
        """Returns the lines that only the base has, and those that only the target has."""
        texts = (each.program.text(path) for each in (self._before, self._now) if each)
        old, new = ([line.strip() for line in each.split("\n")] for each in texts)
        both = {*old} & {*new}
        gone, added = ({n for n, e in enumerate(one, 1) if e not in both} for one in (old, new))
        return gone, added

    def _edited_only(self, found: dict[_Place, Any]) -> dict[_Place, Any]:
        """Keeps the edited lines, if there are any, and not those that they brought in."""
        taken_over = {path for path, _ in found if self._scope.others} - {*self._changed}
        own = {place: why for place, why in found.items() if place[0] not in taken_over}
        edited = {p: why for p, why in own.items() if abs(p[1]) in self._lines(p[0])[p[1] > 0]}
        added_to = {path for path, line in edited if line > 0}
        kept = {p: why for p, why in edited.items() if p[1] > 0 or p[0] not in added_to}
        # Where the two sides were cut short at different places, they differ in unedited lines.
        return kept if self._unfollowed else kept or own


def _named(places: list[_Place]) -> str:
    return some([f"{path}:{abs(line)}{' (removed)' * (line < 0)}" for path, line in places], 10)


def _has_sign(code: str) -> bool:
    lowered = code.lower()
    return any(each in lowered for each in descriptions.SIGNS)


def _texts(references: dict[str, list[tuple[str, str, str]]], name: str) -> list[str]:
    return [key for key, _, _ in references.get(name, ()) if key != "settings"]


def _setting(state: _State, source: str, name: str) -> list[Any]:
    """Lists the literals in what a source's cases run with."""
    version = state.sources.versions.get(source)
    values = version.settings.values | version.settings.parameters if version else {}
    found = [value for key, value in values.items() if arguments.setting_named(key) == name]
    for each in found:
        found += each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
    return [each for each in found if not isinstance(each, dict | list)]

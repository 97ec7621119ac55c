"""Runs an application twice, and writes the entry and the first case that the runs call for."""

import json
import posixpath
import re
import time
from argparse import Namespace
from itertools import chain, count

from promptreg.cli.setup import scaffold
from promptreg.errors import PromptregError, UsageError
from promptreg.extensions.apps import varying
from promptreg.extensions.apps.answers import reply_in
from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.attempt import Get
from promptreg.extensions.apps.setup import telling, variables
from promptreg.extensions.apps.setup.config_text import with_entry
from promptreg.extensions.apps.setup.first_case import checks_of
from promptreg.extensions.apps.setup.masks import masks_for
from promptreg.extensions.apps.setup.reply_path import reply_path
from promptreg.extensions.apps.setup.request_shape import INPUT, request_for
from promptreg.extensions.apps.setup.trial import Bench, Trial, in_order_of, no_reply
from promptreg.parsing.field_types import Json
from promptreg.parsing.yaml_writer import to_yaml
from promptreg.prompts.version import DEFAULT_PROMPT
from promptreg.replies.live.access import Access
from promptreg.snapshot.states import WorkTree
from promptreg.suite.loading import Suite
from promptreg.wording import some

# Between the runs, so that a clock which counts seconds has moved on.
_SECONDS_APART = 1.0
_MOST_VARIABLES = 10
_MOST_OUTPUTS = 3
_FILE = r"(?<![\w./-])(?:\./)?((?:[\w-]+/)*[\w-]+\.(?:md|txt|json|jsonl|csv|html|ya?ml|xml|sql))\b"
_NO_NAME = """src app main index server cli api agent py js mjs cjs ts mts sh run python python3
    node npx npm tsx uv uvicorn flask go cargo start dev port"""
_ADVICE = "# These checks hold the application to its first run. Correct them, and add cases.\n"


def set_up(arguments: Namespace, tree: WorkTree, suite: Suite, path: str, rest: str) -> None:
    """`rest` is what a new configuration at `path` holds besides the entry."""
    entry, given = _entry(arguments), _variables(arguments)
    root, name = tree.repository.root, _free_name(entry, suite, tree)
    old = (root / path).read_bytes().decode(errors="replace") if tree.exists(path) else None
    cases_path = scaffold.case_path(suite.config, name, "cases")
    bench = Bench(tree, path, old or rest, name, cases_path)
    access = Access(tree.repository, suite.config.folder, has_apps=True)
    runs = _Runs(bench, entry, given, access)
    first = runs.first(arguments)
    proposed = _proposed(first)
    if first.failure and not proposed:
        if first.steps:
            telling.show(name, first, "", [])
        raise PromptregError(f"{_why_not(first, name, arguments)}\nNothing was written.")
    masks = runs.masks(first)
    reply = first.transcript.output.text if first.transcript else ""
    if arguments.serve:
        reply = runs.reply_of_server(first, reply)
    entry["env"] = variables.needed(first, tree, access) | entry.get("env", {})
    entry = {key: value for key, value in (entry | {"mask": masks}).items() if value}
    held = checks_of(first, reply, arguments.input, masks)
    case = {"id": "first-case", **(given if len(given) == 1 else {"vars": given})}
    case["checks"] = [each.check for each in held] or [{"not_contains": "as an AI"}]
    bench.project(entry, case)
    notes = [*runs.notes, *_notes(first, entry, proposed, arguments.input)]
    telling.show(name, first, reply, notes)
    telling.show_checks([each.meaning for each in held])
    cases = {cases_path: _ADVICE + to_yaml([case])}
    if old is None:
        scaffold.create(root, {path: f"{with_entry('', name, entry, proposed)}\n{rest}", **cases})
    else:
        scaffold.create(root, cases, (path, old, with_entry(old, name, entry, proposed)))


class _Runs:
    """Runs the application, and completes its entry on the way."""

    def __init__(self, bench: Bench, entry: Json, given: Json, access: Access) -> None:
        self._bench, self._entry, self._given, self._access = bench, entry, given, access
        self.notes: list[str] = []

    def _run(self, more: Json, get: Get | None = None, given: Json | None = None) -> Trial:
        """Runs it, and again with a dummy for each variable that it will not start without."""
        while True:
            trial = self._bench.run(self._entry | more, given or self._given, get)
            known = self._entry.get("env", {})
            lacking = [e for e in variables.complained_of(trial, self._access) if e not in known]
            if trial.attempt.problem or not lacking or len(known) >= _MOST_VARIABLES:
                return trial
            self._entry["env"] = known | {lacking[0]: variables.DUMMY}

    def _probe(self, request: Json) -> Trial:
        # An entry must send the input somewhere.
        request = request | {"headers": {"X-Promptreg": INPUT}}
        trial = self._run({"request": request}, no_reply, {"input": "init"})
        if trial.attempt.ending.at_start:
            raise PromptregError(f"{trial.failure}\nNothing was written.")
        return trial

    def first(self, arguments: Namespace) -> Trial:
        entry = self._entry
        if arguments.serve and "request" not in entry:
            entry["request"] = request_for(arguments.path, self._probe)
        if arguments.shell and "{{" not in arguments.shell:
            # It may take its input as an argument, and not on standard input.
            as_argument = {"run": f"{arguments.shell} {INPUT}"}
            plain = self._run({}, no_reply)
            lacks_input = not (plain.sends(arguments.input) or plain.attempt.ending.timed_out)
            if lacks_input and self._run(as_argument, no_reply).sends(arguments.input):
                entry |= as_argument
        first = self._run({})
        may_write = arguments.shell and not arguments.output and first.transcript
        return self._with_output(first) if may_write and not first.passes_on else first

    def _with_output(self, first: Trial) -> Trial:
        """Looks for the reply in the files that the command names or prints."""
        assert first.transcript
        words = f"{self._entry['run']} {first.transcript.output.text}"
        for path in list(dict.fromkeys(reversed(re.findall(_FILE, words))))[:_MOST_OUTPUTS]:
            trial = self._run({"output": path}, in_order_of(first))
            if trial.passes_on and not trial.failure:
                self._entry["output"] = path
                return trial
        self.notes.append(
            "It prints little of what the model said. If it writes its reply to a file, name that "
            "in `output`, or else no check reads it."
        )
        return first

    def masks(self, first: Trial) -> list[str]:
        """Runs it again on the same replies, and if that calls for masks, once more with them."""
        time.sleep(_SECONDS_APART)
        second = self._run({}, in_order_of(first))
        said = " ".join((*self._given.values(), *first.answers))
        masks = masks_for(first.requests, second.requests, said)
        if masks:
            first, second = (self._run({"mask": masks}, in_order_of(first)) for _ in range(2))
        if found := varying.difference(first.requests, second.requests):
            self.notes.append(
                f"Its requests differ between runs, so they cannot be replayed: {found}. Make that "
                "part the same in every run, or add a pattern for it to `mask`."
            )
        return masks

    def reply_of_server(self, first: Trial, body: str) -> str:
        paths = (reply_path(body, each) for each in reversed(first.answers))
        path = next((each for each in paths if each is not None), None) if body else None
        if path is None:
            self.notes.append(
                "Its whole answer is taken as the reply. To check one part, name that in `reply`."
            )
        self._entry["reply"] = path
        return reply_in(body, path or "")


def _entry(arguments: Namespace) -> Json:
    ways = {"call": arguments.call, "run": arguments.shell, "serve": arguments.serve}
    way = next(name for name, each in ways.items() if each is not None)
    if not (arguments.input or "").strip():
        raise UsageError('Give it something to answer, as in --input "Where is order 7?".')
    if not arguments.allow_code:
        raise UsageError(f"`init --{way}` runs the application's code, so it needs --allow-code.")
    if arguments.model or arguments.provider:
        raise UsageError("The application chooses its own model. Leave out --model and --provider.")
    entry = {way: ways[way]} | ({"output": arguments.output} if arguments.output else {})
    if arguments.json is not None:
        try:
            entry["request"] = {"path": arguments.path or "/", "json": json.loads(arguments.json)}
        except (ValueError, RecursionError) as error:
            raise UsageError(f'--json: {error}. Write it like \'{{"q": "{INPUT}"}}\'.') from None
    return entry | ({"upstream": {"openai": arguments.base_url}} if arguments.base_url else {})


def _variables(arguments: Namespace) -> Json:
    if any("=" not in pair for pair in arguments.var):
        raise UsageError("Write a variable as --var NAME=VALUE.")
    return {"input": arguments.input} | dict(pair.split("=", 1) for pair in arguments.var)


def _free_name(entry: Json, suite: Suite, tree: WorkTree) -> str:
    """Names it after its module or script, or else after its folder."""
    start = str(next(iter(entry.values())))
    for app in (each for each in suite.versions if isinstance(each, App)):
        if start in (app.declaration.call, app.declaration.run.removesuffix(f" {INPUT}")):
            raise UsageError(f"`{app.prompt}` at {app.place} already starts this way.")
    words = re.findall(r"(?<![\w{-])[A-Za-z][A-Za-z\d_]*", re.sub(r":[\w.]+|\s-\S+", " ", start))
    folder = posixpath.basename(suite.config.folder) or tree.repository.root.name
    names = (*words, *re.findall(r"^[A-Za-z][A-Za-z_-]*[A-Za-z]$", folder))
    fitting = (e for e in names if e not in _NO_NAME.split() and not re.match(r"v\d", e))
    name = next(fitting, "app")
    taken = {*suite.prompts, DEFAULT_PROMPT, "files"}
    return next(e for e in chain([name], (f"{name}-{n}" for n in count(2))) if e not in taken)


def _why_not(trial: Trial, name: str, arguments: Namespace) -> str:
    """Adds what to change in the command line, since there is no case or entry to correct yet."""
    why = re.sub(r"\. If the case needs no model, .*?`allow_no_call: true`", "", trial.failure)
    if not arguments.shell:
        return why
    if trial.steps:
        is_silent = why.startswith(f"{name} gave an empty reply")
        return why + "\nIf it writes its reply to a file, add --output FILE." * is_silent
    if "{{" in arguments.shell:
        return why
    return (
        f"{why}\nShow where the input goes, as in --run 'bot --ask {INPUT}'. "
        "For a function use --call, and for a server --serve."
    )


def _proposed(trial: Trial) -> Json:
    """What only the user may allow: requests that may change something, and other protocols."""
    proposed = {
        "hosts": list(dict.fromkeys(each.host for each in trial.fetches if each.refusal)),
        "live": list(map(str, trial.attempt.refused)),
    }
    return {key: each for key, each in proposed.items() if each}


def _notes(trial: Trial, entry: Json, proposed: Json, asked: str) -> list[str]:
    notes = [f"{each[0].upper()}{each[1:]}." for each in trial.warnings]
    if trial.steps and not trial.sends(asked):
        notes.append("No request holds the input. Check that the application is given it.")
    if masks := entry.get("mask"):
        notes.append(f"What differs between runs is masked: {some(masks)}")
    if env := entry.get("env"):
        notes.append(f"So that it starts in a fresh clone, `env` has {some(list(env), 10)}.")
    whys = {
        "hosts": "may change something there, so it was not sent",
        "live": "is not HTTP, so it cannot be recorded and was refused",
    }
    notes += (
        f"The run ended early. Its request to {some(each)} {whys[key]}. To allow it, remove the "
        f"`#` before `{key}` in its entry."
        for key, each in proposed.items()
    )
    return notes

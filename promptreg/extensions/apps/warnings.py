"""What an application's run shows to be wrong with its declaration or its cases."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from promptreg.checks.case import Case
from promptreg.checks.kinds.tools import NO_TOOL_CALL, tools_named
from promptreg.checks.transcript import Transcript
from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.network.doors import OTHER_PROGRAM, Address, Door
from promptreg.extensions.apps.network.fetches import Fetch
from promptreg.extensions.apps.outcome import unescaped
from promptreg.gate.verdict.steps import INSTRUCTING
from promptreg.parsing.scalars import as_text
from promptreg.replies.messages import text_of
from promptreg.replies.request import Request
from promptreg.wording import nearest, some

# By so many of its first words, a text is known again.
_WORDS_TO_KNOW = 6


def unwatched_files(app: App, files_read: Iterable[str]) -> set[str]:
    snapshot = app.snapshot
    # In a commit it is too late to mend, and the base may be what the target has mended.
    if snapshot.kind == "commit":
        return set()
    tracked = (path for path in files_read if path in snapshot.entries)
    return {path for path in tracked if path not in app.watched and path != app.place.file}


def about_unwatched(app: App, paths: set[str]) -> str:
    return (
        f"{app.prompt} reads {some(sorted(paths))}, which its export lacks. "
        f"Add {'it' if len(paths) == 1 else 'them'} to `files` at {app.place}"
    )


def about_refused(app: App, addresses: Iterable[Address]) -> str:
    named = list(map(str, addresses))
    return (
        f"{app.prompt} connected to {some(named)}, which was refused: only HTTP/1.1 can be "
        "recorded, from a client that trusts promptreg's certificate. To let it through, write "
        f"`live: {json.dumps([*app.declaration.live, *named])}` at {app.place}"
    )


def about_network(
    app: App, door: Door, requests: Iterable[Request], withheld: Iterable[str]
) -> Iterator[str]:
    """Says what the recordings of this run cannot vouch for, and which secrets were held back."""
    for stand_in in sorted(withheld):
        yield f"{app.prompt} sends a secret to the model. It was replaced by {stand_in}"
    if live := app.declaration.live:
        yield f"the run of {app.prompt} depended on {some(live)}, which `live` hides from checks"
    for gap in sorted(door.gaps if door.has_seal else {OTHER_PROGRAM}):
        yield (
            f"the run of {app.prompt} was not sealed: it uses {gap}, whose connections may go "
            "around the proxy unseen"
        )
    for fetch in (each for each in requests if isinstance(each, Fetch) and each.asks_model):
        yield (
            f"{app.prompt} calls a model at {fetch.host} in an API that promptreg does not read. "
            "It is recorded once, and not sampled or budgeted"
        )


def forgets(case: Case, transcript: Transcript) -> bool:
    """Whether later turns asked the model, and told it nothing that was said in an earlier one."""
    if not (case.then or case.history):
        return False
    said = _starts(map(text_of, case.history))
    instructions: set[str] = set()
    has_asked = False
    for written, turn in zip(case.turns, transcript.each_turn, strict=False):
        own = _words(as_text(written.vars.get("input", "")))
        steps = [(request, reply) for request, reply in turn.calls if request.is_step]
        for request, _ in steps:
            # A short input may be in the fixed instructions or in this turn's input by chance.
            new = (text for text in map(text_of, request.messages) if text not in instructions)
            sent = _words(" ".join(new)).replace(own, " ", 1)
            if any(start in sent for start in said):
                return False
        has_asked |= bool(said and steps)
        messages = (each for request, _ in steps for each in request.messages)
        instructions.update(text_of(each) for each in messages if each["role"] in INSTRUCTING)
        said |= _starts((own, turn.output.text, *(reply.answer for _, reply in steps)))
    return has_asked


def _starts(texts: Iterable[str]) -> set[str]:
    return {_words(each, _WORDS_TO_KNOW) for each in texts if re.search(r"\w", each)}


def _words(text: str, most: int | None = None) -> str:
    """Returns the first words of a text, each between spaces, however it is quoted or escaped."""
    words = re.findall(r"\w+", unescaped(text))
    return f" {' '.join(words[:most])} "


def about_forgetting(app: App, case: Case) -> str:
    return (
        f"{app.prompt} ({app.snapshot.label}) tells the model nothing of the earlier turns of "
        f"{case.id}, so each turn may have been checked as a new conversation. Have it use the "
        "history that it is given, or a session"
    )


def about_misspelt_tools(app: App, case: Case, requests: Iterable[Request]) -> Iterator[str]:
    """Warns of a `no_tool_call` check whose tool is nearly one that is offered.

    A tool that is not offered may be left out on purpose, so only a near miss is named.
    """
    checks = [e for outer in case.all_checks for e in outer.walk() if e.kind is NO_TOOL_CALL]
    bodies = (request.body.get("tools") for request in requests) if checks else ()
    offered = {name for tools in bodies for name in tool_names(tools)}
    for check in checks:
        for name in (name for name in tools_named(check) if name not in offered):
            if meant := nearest(name, offered, 0.8):
                yield (
                    f"{check.place}: {app.prompt} offers no tool `{name}`, so this check cannot "
                    f"fail. Did you mean `{meant}`?"
                )


def tool_names(tools: Any) -> Iterator[str]:
    """Yields the names of the tools, in the shape of any API."""
    for tool in tools if isinstance(tools, list) else [tools]:
        if not isinstance(tool, dict):
            continue
        if isinstance(tool.get("name"), str):
            yield tool["name"]
        for holder in ("function", "custom", "functionDeclarations", "function_declarations"):
            yield from tool_names(tool.get(holder))

"""Finds an edit that keeps a provider from caching the start that a prompt's requests share."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from promptreg.checks.case import Case
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.version import Version
from promptreg.replies.messages import text_of
from promptreg.run.case_run import CaseRun
from promptreg.run.prompt_subject import PromptSubject

# Providers cache no shorter start.
_LEAST_TOKENS = 1024
_BYTES_A_TOKEN = 4


def lost_cache(compared: ComparedVersion) -> Iterator[str]:
    versions, before, now = compared.pair, [], []
    for each in compared.cases if any(e.pair.affected for e in compared.cases) else ():
        base, base_case = versions.base_of(each.pair), each.pair.base_case
        if not (base and base_case and each.run.was_checked):
            continue
        old = _first_request(base.version, base_case, each.base_run)
        if old and len(old) <= _LEAST_TOKENS * _BYTES_A_TOKEN:
            return
        if old and (new := _first_request(versions.version, each.case, each.run)):
            before.append(old)
            now.append(new)
    if lengths := cut_start(before, now):
        yield (
            f"the start that all requests of {versions.version.path} share fell from about "
            f"{lengths[0]:,} tokens to {lengths[1]:,}, so the provider's prompt cache is lost. "
            "Put the fixed text before the variables"
        )


def cut_start(before: Sequence[bytes], now: Sequence[bytes]) -> tuple[int, int] | None:
    """Returns the shared tokens on each side, if most of a cacheable start is no longer shared."""
    if len(set(before)) < 2:
        return None
    was, left = (_shared_length(each) // _BYTES_A_TOKEN for each in (before, now))
    grown = (sum(map(len, now)) - sum(map(len, before))) / len(now) / _BYTES_A_TOKEN
    # Text that was deleted, and not moved, makes no request dearer.
    newly_unshared = was - left + grown
    is_cut = was > _LEAST_TOKENS and 2 * left < was and 4 * newly_unshared > was
    return (was, left) if is_cut else None


def _shared_length(texts: Sequence[bytes]) -> int:
    first, last = min(texts), max(texts)
    return next((n for n, byte in enumerate(first) if byte != last[n]), len(first))


def _first_request(version: Version, case: Case, run: CaseRun | None) -> bytes:
    """Returns the request as a provider's cache reads it, tools first. Empty if it is unknown."""
    calls = run.transcript.calls if run and run.transcript else ()
    request = next((request for request, _ in calls if request.is_step), None)
    if request is None and (prompt := version.as_prompt):
        with suppress(TemplateError):
            request = PromptSubject(prompt).request(case)
    if request is None:
        return b""
    tools = json.dumps(request.body.get("tools", ""), ensure_ascii=False)
    texts = (f"{each['role']} {text_of(each)}" for each in request.messages)
    return "\n".join((tools, *texts)).encode(errors="replace")

"""The settings with which a call sends its messages, as a source would state them."""

from contextlib import suppress
from typing import Any

from promptreg.extensions.sources.discovery.facts import SPREAD, Call, Client, Facts, Name
from promptreg.extensions.sources.discovery.finding import Discovery
from promptreg.extensions.sources.discovery.senders import Unreadable, turns_of, value_in
from promptreg.extensions.sources.references import DATA
from promptreg.extensions.sources.text import as_data
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Invalid, Source
from promptreg.parsing.reader import Reader, extension
from promptreg.replies.providers import PROVIDERS, provider_of
from promptreg.replies.settings import SETTINGS_FIELDS

_PROVIDERS = {name: name for name in PROVIDERS} | {"azureopenai": "azure", "google": "gemini"}


def settings_of(call: Call, facts: Facts, found: Discovery, reader: Reader, chosen: Json) -> Json:
    """Returns all of the call's settings and its `tools`, or raises Unreadable.

    Each is a value, or `{from: REFERENCE}`. What the user has `chosen` need not be readable.
    """
    written, is_responses = dict(call.settings), "responses" in call.callee.split(".")
    if SPREAD in written:
        raise Unreadable("only running the code would tell this call's arguments")
    if "max_output_tokens" in written and not is_responses:
        written["max_completion_tokens"] = written.pop("max_output_tokens")
    if not isinstance(written.get("tools", Name("")), Name):
        raise Unreadable("its `tools` are written straight into the call")
    beside = [
        prompt.ref.rpartition(".")[0] + "."
        if "." in prompt.ref.partition(":")[2]
        else prompt.path + ":"
        for _, prompt in turns_of(call.turns, facts.path, found.prompts, reader)
        if prompt and extension(prompt.path) in DATA
    ]
    settings, values = {}, {}
    for key, each in sorted(written.items(), key=lambda pair: pair[0] != "model"):
        if key not in (*SETTINGS_FIELDS, "tools"):
            raise Unreadable(f"a source has no setting like its `{key}`")
        try:
            settings[key], values[key] = _read(key, each, facts, found.code, reader, beside)
        except Unreadable:
            if key not in chosen or key == "base_url":
                raise
    if not chosen.keys() & {"base_url"}:
        address = _address(call, facts, found.code, reader, values)
        settings.pop("base_url", None)
        settings = {key: settings[key] for key in settings.keys() & {"model"}} | address | settings
    return settings | {"api": "responses"} if is_responses else settings


def _read(
    key: str, written: Any, facts: Facts, code: list[Facts], reader: Reader, beside: list[str]
) -> tuple[Any, Any]:
    """Returns a setting as a source states it, and its value.

    `beside` starts the references to the keys next to the prompt's own, in a data file.
    """
    if not isinstance(written, Name):
        return written, written
    name, last = written.identifier, written.identifier.rpartition(".")[2]
    for ref in [f"{facts.path}:{name}"] * bool(name) + [e + last for e in beside if "." in name]:
        with suppress(Invalid):
            value = value_in(ref.partition(":")[0], ref.partition(":")[2], reader)
            data = as_data(value, Source(facts.path).start)
            # It is named where it is defined, if it has the same name there.
            home = getattr(value, "place", None)
            with suppress(Invalid):
                if home and home.file != facts.path and value_in(home.file, last, reader) == value:
                    ref = f"{home.file}:{last}"
            return {"from": ref}, data
    homes = [facts] if name in facts.defaults else code if last.isupper() else []
    if len(defaults := [each.defaults[last] for each in homes if last in each.defaults]) == 1:
        return defaults[0], defaults[0]
    raise Unreadable(f"only running the code would tell its `{key}`")


def _address(call: Call, facts: Facts, code: list[Facts], reader: Reader, values: Json) -> Json:
    """Returns the `provider` or the `base_url` to which the call goes."""
    parts, model = call.callee.split("."), str(values.get("model", ""))
    url, options = values.get("base_url"), []
    for home, client in _clients(parts, facts, code):
        given, provider = client.settings, _PROVIDERS.get(client.kind.lower())
        if not provider or given.keys() & {SPREAD, "azure_deployment", "deployment"}:
            raise Unreadable("only running the code would tell where its client sends it")
        if "base_url" in given and provider == "openai":
            stated, url = _read("base_url", given["base_url"], home, code, reader, [])
            options.append(_at(provider_of("", url), stated))
        elif "base_url" in given:
            raise Unreadable("its client has an address of its own")
        else:
            options.append(_at(provider))
    if any(each != options[0] for each in options) or not call.callee:
        raise Unreadable("only running the code would tell where it is sent")
    if options or url:
        return options[0] if options else _at(provider_of("", url), url)
    if "/" in model and parts[0] not in _PROVIDERS:
        raise Unreadable(f"only its library knows where `{model}` is served")
    named = "anthropic" if "messages" in parts else _PROVIDERS.get(parts[0])
    return _at(named or provider_of(model))


def _at(provider: str | None, url: Any = None) -> Json:
    if provider is None:
        return {"base_url": url}
    return {} if provider == "openai" else {"provider": provider}


def _clients(parts: list[str], facts: Facts, code: list[Facts]) -> list[tuple[Facts, Client]]:
    """Lists the clients that may be the call's: those of its own file first, and by name first."""
    every = [(home, client) for home in code for client in home.clients]
    named = [pair for pair in every if pair[1].name and pair[1].name in parts]
    has_api = {"completions", "responses", "messages"} & {*parts}
    fitting = [
        pair
        for pair in every
        if has_api and pair[1].kind.startswith("Anthropic") == ("messages" in parts)
    ]
    own_named, own_fitting = ([e for e in each if e[0] is facts] for each in (named, fitting))
    return own_named or own_fitting or named or fitting

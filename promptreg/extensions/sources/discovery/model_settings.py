"""Finds the settings with which the application sends a prompt."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from promptreg.extensions.sources.discovery.facts import Call, Facts, Name, Setting, names_file
from promptreg.extensions.sources.discovery.finding import Discovery, Found
from promptreg.extensions.sources.discovery.likelihood import words_of
from promptreg.extensions.sources.references import CODE
from promptreg.parsing.reader import extension


@dataclass
class Sent:
    settings: dict[str, Setting] = field(default_factory=dict)
    is_guess: bool = False
    # The settings that the call gives a value which only running the code would tell.
    unread: list[str] = field(default_factory=list)


class _Site(NamedTuple):
    facts: Facts
    call: Call


def sent_with(group: list[Found], found: Discovery) -> Sent:
    code, beside = found.code, group[0].settings
    if group[0].role == "file" and "model" in beside:
        return Sent(dict(beside))
    sites = [_Site(facts, call) for facts in code for call in facts.calls]
    with_model = [each for each in sites if _names_a_model(each, code)]
    senders = _senders(group, with_model, found)
    # A call with no model of its own, such as one to a wrapper, may still set a temperature.
    passing = [each for each in sites if "model" not in each.call.settings]
    passed = [each.call.settings for each in _senders(group, passing, found)]
    if senders:
        options = [_read(each, {}, beside, code) for each in senders]
    elif "model" in beside:
        options = [Sent(dict(beside))]
    else:
        nearest = sorted(with_model, key=lambda each: _distance(group, each.facts))
        options = [_read(each, passed[0] if passed else {}, beside, code) for each in nearest]
    sent = next((each for each in options if "model" in each.settings), None)
    if sent is None:
        sent = options[0] if options else Sent(dict(beside))
        others = (_read(each, {}, {}, code).settings.get("model") for each in with_model)
        if model := _model_constant(group, code) or next(filter(None, others), None):
            sent.settings["model"], sent.is_guess = model, bool(with_model)
    sent.is_guess |= any(_values(each) != _values(sent) for each in options)
    return sent


def _values(sent: Sent) -> dict[str, Any]:
    return {key: each.value for key, each in sent.settings.items()}


def _names_a_model(site: _Site, code: list[Facts]) -> bool:
    if "model" not in site.call.settings:
        return False
    written = site.call.settings["model"]
    return "embed" not in f"{written} {_resolved(written, site.facts, code)[:1]}".lower()


def _distance(group: list[Found], facts: Facts) -> tuple[bool, bool]:
    names = {each.ref.rpartition(":")[2].rpartition(".")[2] for each in group}
    return names.isdisjoint(facts.roles), all(each.path != facts.path for each in group)


def _senders(group: list[Found], sites: list[_Site], found: Discovery) -> list[_Site]:
    """Finds the calls that mention most of the group, or else those whose function does."""

    def closeness(site: _Site) -> tuple[int, int]:
        own, around = (
            sum(_is_among(names, each, site, found) for each in group)
            for names in (site.call.names, site.call.around)
        )
        return max(own, around), own

    scored = [(closeness(each), each) for each in sites]
    best = max((score for score, _ in scored), default=(0, 0))
    return [each for score, each in scored if score == best and any(best)]


def _is_among(mentioned: frozenset[str], prompt: Found, site: _Site, found: Discovery) -> bool:
    names = prompt.ref.removeprefix(prompt.path).removeprefix(":")
    if not names:
        return any(names_file(each, prompt.path) for each in mentioned)
    *outer, name = names.split(".")
    if name not in mentioned:
        return False
    if site.facts.path != prompt.path and names in site.facts.named:
        return False  # that file means its own
    if not outer or (site.facts.path == prompt.path and prompt.line in site.call.function):
        return True
    if outer[-1] in mentioned:
        return True
    is_local = extension(prompt.path) in CODE and name.islower()
    return not is_local and sum(each.ref.endswith("." + name) for each in found.prompts) == 1


def _read(
    site: _Site, passed: dict[str, Any], beside: dict[str, Setting], code: list[Facts]
) -> Sent:
    sent, written = Sent(dict(beside)), site.call.settings | passed
    # The address is usually given to the client, and not to the call.
    clients = [each.settings for each in site.facts.calls if "model" not in each.settings]
    addresses = [each["base_url"] for each in clients if "base_url" in each]
    if addresses and "base_url" not in written:
        written["base_url"] = addresses[0]
        sent.is_guess = any(each != addresses[0] for each in addresses)
    for key, value in written.items():
        if key in beside and isinstance(value, Name) and not value.identifier.isupper():
            continue  # it is read from the data file
        meanings = [each for each in _resolved(value, site.facts, code) if each.fits(key)]
        if meanings:
            sent.settings[key] = meanings[0]
            sent.is_guess |= any(each.value != meanings[0].value for each in meanings)
        elif key not in beside and key != "model":
            sent.unread.append(key)
    return sent


def _resolved(value: Any, own: Facts, code: list[Facts]) -> list[Setting]:
    """Lists each setting that the value may mean."""
    meanings = [(value, "")]
    if isinstance(value, Name):
        name = value.identifier
        homes = [own] if name in own.constants else code
        meanings = [
            (each.constants[name], f"{each.path}:{name}")
            for each in homes
            if name in each.constants
        ]
    return [
        Setting(each[0]) if isinstance(each, list) else Setting(each, ref) for each, ref in meanings
    ]


def _model_constant(group: list[Found], code: list[Facts]) -> Setting | None:
    for facts in sorted(code, key=lambda each: _distance(group, each)):
        for name in facts.constants:
            words = words_of(name)
            if words[-1:] == ["model"] or words[-2:] == ["model", "name"]:
                (model,) = _resolved(Name(name), facts, code)
                if model.fits("model") and "embed" not in f"{name} {model.value}".lower():
                    return model
    return None

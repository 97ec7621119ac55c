"""secret: API keys in files. Every finding's text also passes through `redact`."""

import re
from collections.abc import Callable, Iterator

from promptreg.parsing.findings import Fault, Level, Source
from promptreg.replies.secrets import Secrets
from promptreg.replies.stored.recordings import Recordings
from promptreg.suite.loading import Suite

_PREFIXES = ("sk-", "gsk_", "xai-", "hf_", "ghp_", "gho_", "github_pat_", "AIza", "AKIA", "xoxb-")
# After `+` or `/`, Google's prefix is a chance run of letters in base64.
_VENDOR_KEY = re.compile(
    r"(?<![\w-])(?:(?:sk-|gsk_|xai-|hf_|gh[po]_|github_pat_|(?<![+/])AIza|xoxb-)[\w-]{30,}"
    r"|AKIA[A-Z0-9]{16}\b)"
)
_KEY_SETTING = re.compile(r"""(?i)\bapi[_-]?key["']?[ \t]*:[ \t]*["']?([^\s"',}]+)""")
_STAND_IN = re.compile(r"(?i)xxxx|example|your[_-]|placeholder|dummy|redacted|123456|abcdef")
_REFERENCE = re.compile(r"^[$<{%]|^(?i:env|os\.environ|process\.env)|^[A-Z_]+$")
_REMEDY = "Remove it and revoke it. Keys belong in the environment or an untracked .env file."


def _looks_random(key: str) -> bool:
    has_mix = re.search("[0-9A-Z]", key[4:]) and len(set(key)) > 10
    return bool(has_mix) and not _STAND_IN.search(key)


def holds_vendor_key(text: str) -> bool:
    return bool(_VENDOR_KEY.search(text))


def redact(text: str) -> str:
    text = _VENDOR_KEY.sub(lambda match: match[0][:4] + "[redacted]", text)
    return _KEY_SETTING.sub(lambda match: match[0].removesuffix(match[1]) + "[redacted]", text)


def keys_in(text: str, *, is_settings: bool = False) -> dict[int, str]:
    """Returns each API key, by its offset."""
    keys = {}
    if any(prefix in text for prefix in _PREFIXES):
        found = _VENDOR_KEY.finditer(text.replace("\\n", "  "))
        keys = {key.start(): key[0] for key in found if _looks_random(key[0])}
    for setting in _KEY_SETTING.finditer(text) if is_settings else ():
        value = setting[1]
        if len(value) >= 12 and not _REFERENCE.search(value) and not _STAND_IN.search(value):
            keys[setting.start(1)] = value
    return keys


def secret(suite: Suite) -> Iterator[Fault]:
    settings_files = {suite.config.place.file} | {
        place.file
        for version in suite.prompt_versions
        for place in version.settings.places.values()
    }
    for path, source in suite.reader.sources.items():
        is_settings = path in settings_files or "/model." in path
        for offset in sorted(keys_in(source.text, is_settings=is_settings))[:10]:
            yield Fault("secret", source.at_offset(offset), "this looks like an API key", _REMEDY)


def in_recordings(
    recordings: Recordings, suite: Suite, secrets: Secrets, old_lines: Callable[[], set[str]]
) -> Iterator[Fault]:
    """Finds the API keys, and the values of secret variables, that recorded replies hold.

    One that a prompt or a case states is left to the finding there. A variable's value in one of
    the base's lines only warns, since the same commit passes on a machine without the variable.
    """
    source = Source(recordings.path, recordings.content.decode(errors="replace"))
    found = {value: f"the secret {name}" for value, name in secrets.found_in(source.text).items()}
    keys = dict.fromkeys(keys_in(source.text).values(), "what looks like an API key")
    remedy = "Revoke it, and run `promptreg record --refresh` once the reply can no longer hold it."
    for value, what in (found | keys).items():
        if not any(value in each.text for each in suite.reader.sources.values()):
            lines = [(n, line) for n, line in enumerate(source.lines, 1) if value in line]
            new = [each for each in lines if value in keys or each[1] not in old_lines()]
            level: Level = "error" if new else "warning"
            for number, line in (new or lines)[:1]:
                # A place without text, so that no report shows the line.
                place = Source(source.path).at_line(number, line.index(value) + 1)
                yield Fault("secret", place, f"this recorded reply holds {what}", remedy, level)

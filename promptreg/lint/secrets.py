"""secret: API keys in files. Every finding's text also passes through `redact`."""

import re
from collections.abc import Iterator

from promptreg.parsing.findings import Fault, Source
from promptreg.suite.loading import Suite

_PREFIXES = ("sk-", "gsk_", "xai-", "hf_", "ghp_", "gho_", "github_pat_", "AIza", "AKIA", "xoxb-")
_VENDOR_KEY = re.compile(
    r"(?<![\w-])(?:(?:sk-|gsk_|xai-|hf_|gh[po]_|github_pat_|AIza|xoxb-)[\w-]{30,}|AKIA[A-Z0-9]{16}\b)"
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


def _offsets(source: Source, *, is_settings: bool) -> set[int]:
    offsets = set()
    if any(prefix in source.text for prefix in _PREFIXES):
        offsets = {
            key.start() for key in _VENDOR_KEY.finditer(source.text) if _looks_random(key[0])
        }
    for setting in _KEY_SETTING.finditer(source.text) if is_settings else ():
        value = setting[1]
        if len(value) >= 12 and not _REFERENCE.search(value) and not _STAND_IN.search(value):
            offsets.add(setting.start(1))
    return offsets


def secret(suite: Suite) -> Iterator[Fault]:
    settings_files = {suite.config.place.file} | {
        place.file for version in suite.versions for place in version.settings.places.values()
    }
    for path, source in suite.reader.sources.items():
        is_settings = path in settings_files or "/model." in path
        for offset in sorted(_offsets(source, is_settings=is_settings))[:10]:
            yield Fault("secret", source.at_offset(offset), "this looks like an API key", _REMEDY)

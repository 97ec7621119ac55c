"""secret: API keys in files. Every finding's text also passes through `redact`."""

import re
from collections.abc import Iterator
from contextlib import suppress

from promptreg import shell
from promptreg.parsing.findings import Fault, Place, Source
from promptreg.replies.live.access import is_env_file, read_env_file
from promptreg.replies.secrets import Secrets, is_ordinary, is_provider_key
from promptreg.replies.stored.recordings import Recordings
from promptreg.snapshot.files import UnreadableFile
from promptreg.snapshot.snapshot import LINK, Snapshot
from promptreg.suite.loading import Suite

_PREFIXES = ("sk-", "gsk_", "xai-", "hf_", "ghp_", "gho_", "github_pat_", "AIza", "AKIA", "xoxb-")
_VENDOR_KEY = re.compile(
    r"(?<![\w-])(?:(?:sk-|gsk_|xai-|hf_|gh[po]_|github_pat_|AIza|xoxb-)[\w-]{30,}|AKIA[A-Z0-9]{16}\b)"
)
_KEY_SETTING = re.compile(r"""(?i)\bapi[_-]?key["']?[ \t]*:[ \t]*["']?([^\s"',}]+)""")
_STAND_IN = re.compile(r"(?i)xxxx|example|your[_-]|placeholder|dummy|redacted|123456|abcdef")
_REFERENCE = re.compile(r"^[$<{%]|^(?i:env|os\.environ|process\.env)|^[A-Z_]+$")
# What an env file may hold for a key: a hint, a reference to a vault, or an encrypted value.
_NOT_A_KEY = re.compile(
    r"(?i)xxxx|example|your|placeholder|dummy|fake|change.?me|replace|required|needed|here$|\.\.\."
    r"|\*\*\*|^[$<{%`\[]|^\w+://|^enc(rypted:|\[)"
)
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


def in_recordings(recordings: Recordings, suite: Suite, secrets: Secrets) -> Iterator[Fault]:
    """Finds the API keys, and the values of secret variables, that recorded replies hold.

    One that a prompt or a case states is left to the finding there.
    """
    source = Source(recordings.path, recordings.content.decode(errors="replace"))
    found = {value: f"the secret {name}" for value, name in secrets.found_in(source.text).items()}
    if any(prefix in source.text for prefix in _PREFIXES):
        keys = _VENDOR_KEY.findall(source.text.replace("\\n", " "))
        found |= dict.fromkeys(filter(_looks_random, keys), "what looks like an API key")
    remedy = "Revoke it, and run `promptreg record --refresh` once the reply can no longer hold it."
    for value, what in list(found.items())[:10]:
        if not any(value in each.text for each in suite.reader.sources.values()):
            place = _without_excerpt(source, source.text.index(value))
            yield Fault("secret", place, f"this recorded reply holds {what}", remedy)


def in_env_files(target: Snapshot, base: Snapshot | None) -> Iterator[Fault]:
    """Finds the providers' keys that the target adds to the env files that git tracks."""
    paths = [path for path in target.entries if ".env" in path.lower() and is_env_file(path)]
    for path in target.changed_from(base, paths):
        if target.kind == "work tree" and not target.repository.is_tracked(path):
            continue
        content, before = _content(target, path), _content(base, path)
        source = Source(path, content.decode(errors="replace"))
        # A key that was switched off is as secret as ever.
        uncommented = re.sub(rb"(?m)^[ \t]*#+[ \t]*(?=(export )?[A-Z_]+=)", b"", content)
        variables = {*read_env_file(content).items(), *read_env_file(uncommented).items()}
        for name, value in sorted(variables):
            is_key = is_provider_key(name) and not (is_ordinary(value) or _NOT_A_KEY.search(value))
            if is_key and "_QUERY_" not in name and value.encode() not in before:
                remedy = (
                    "Take it out of git with "
                    f"`git rm --cached {shell.word(shell.path(path))}`, and add it to "
                    ".gitignore. If it was ever pushed, revoke the key."
                )
                place = _without_excerpt(source, max(source.text.find(value), 0))
                yield Fault("secret", place, f"this would put {name} into git", remedy)


def _content(snapshot: Snapshot | None, path: str) -> bytes:
    """A link holds no key, wherever it leads."""
    with suppress(UnreadableFile):
        if snapshot and snapshot.entries.get(path, (LINK,))[0] != LINK:
            return snapshot.read(path)
    return b""


def _without_excerpt(source: Source, offset: int) -> Place:
    return Source(source.path).at_line(*source.at_offset(offset).position)

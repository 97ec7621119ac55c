"""The variables that an application needs, and that a fresh clone would lack."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from promptreg import limits
from promptreg.extensions.apps.environment import SUPPLIED
from promptreg.extensions.apps.network.credentials import KEY_HOSTS, is_credential
from promptreg.extensions.apps.network.fetches import Fetch
from promptreg.extensions.apps.setup.trial import Trial
from promptreg.extensions.apps.varying import leaves
from promptreg.parsing.reader import extension
from promptreg.replies.live.access import Access
from promptreg.replies.request import Request
from promptreg.replies.secrets import looks_random
from promptreg.snapshot.files import UnreadableFile
from promptreg.snapshot.snapshot import Snapshot

DUMMY = "dummy"
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".mts", ".go", ".rb", ".rs", ".java", ".sh")
_REQUIRED = re.compile(r"""environ\[["'](\w+)["']\](?!\s*=[^=])""")
_READ = re.compile(r"""(?i)env(?:iron)?(?:\.get\(|\(|\[|\.)["']?([A-Z]\w*)""")
_COMPLAINT = re.compile(r"(?i)KeyError|environment|\benv\b|not set|missing|required|must be set")
# Those of the machine, which a clone has too.
_OF_THE_MACHINE = re.compile(r"PATH|HOME|USER|PWD|PORT|LANG|TZ|SHELL|TMPDIR|CI|(PROMPTREG|GIT)_.*")
_OF_A_LIBRARY = re.compile(r"(AZURE|OPENAI|ANTHROPIC|GOOGLE|OLLAMA)_\w+")


def complained_of(trial: Trial, access: Access) -> list[str]:
    """Lists the variables that are not set, and that the end of its failure speaks of."""
    lines = (each for each in trial.failure.splitlines() if _COMPLAINT.search(each))
    said = "\n".join(each for each in lines if not each.startswith("    "))
    names = re.findall(r"\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b|(?<=KeyError: ')[A-Z]+(?=')", said)
    return [
        e for e in dict.fromkeys(names) if _is_the_applications(e) and e not in access.variables
    ]


def needed(trial: Trial, tree: Snapshot, access: Access) -> dict[str, str]:
    """Returns a value for each variable that is set here, and that the run depended on.

    A value is written out only if it is no secret, and a request shows it anyway.
    """
    code = "\n".join(_code(tree))
    required, read = set(_REQUIRED.findall(code)), set(_READ.findall(code))
    sent = "\n".join(each for request in trial.requests for each in _parts(request))
    hosts = [urlsplit(access.route(each.endpoint).url).netloc for each in trial.steps]
    found = {}
    for name, value in sorted(access.variables.items()):
        if not _is_the_applications(name):
            continue
        is_secret = _may_be_secret(name, value, access)
        is_own = name in read or name not in os.environ or _OF_A_LIBRARY.fullmatch(name)
        is_sent = bool(re.search(rf"(?<![\w-]){re.escape(value.rstrip('/'))}(?![\w-])", sent))
        if name in KEY_HOSTS:
            is_sent |= any(re.fullmatch(KEY_HOSTS[name], each) for each in hosts)
        if is_sent and len(value) > 2 and (is_own or is_credential(name.lower())):
            found[name] = DUMMY if is_secret else value
        elif name in required or (is_credential(name.lower()) and is_own):
            is_setting = not is_secret and re.fullmatch(r"(?i)\d{1,5}(\.\d+)?|true|false", value)
            found[name] = value if is_setting else DUMMY
    return found


def _may_be_secret(name: str, value: str, access: Access) -> bool:
    """An address may be one too, as a webhook's is."""
    is_random = any(map(looks_random, re.findall(r"\w{16,}", value)))
    return bool(
        is_credential(name.lower()) or is_random or "@" in value or access.secrets.found_in(value)
    )


def _is_the_applications(name: str) -> bool:
    return name not in SUPPLIED and not _OF_THE_MACHINE.fullmatch(name)


def _code(tree: Snapshot) -> Iterator[str]:
    for path in tree.paths:
        if extension(path) in _CODE and not re.search(r"(^|/)(tests?|node_modules|docs?)/", path):
            with suppress(UnreadableFile):
                yield tree.read(path, limits.MIB // 2).decode(errors="replace")


def _parts(request: Request) -> Iterator[str]:
    """Yields all that a request holds, with its credentials."""
    yield from (request.endpoint, *(text for _, text in leaves(request.body)))
    if isinstance(request, Fetch):
        incoming = request.incoming
        yield from (incoming.origin + unquote(incoming.path), *request.sent)
        yield (incoming.body or b"").decode(errors="replace")
    elif request.relay:
        passed = request.relay.passed
        yield from (unquote(passed.query), passed.key, *passed.credentials)

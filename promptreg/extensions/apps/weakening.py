"""Finds a declaration that now runs other code, or that would notice less of a change to it."""

import re
from collections.abc import Iterator

from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.loading import entry_points
from promptreg.gate.project.project import Project
from promptreg.gate.weakening.demands import Rules, loosened, neutral, unchanged
from promptreg.snapshot.files import UnreadableFile
from promptreg.wording import some

APP_FIELDS: Rules = {
    # A case that runs out of time fails. `files` is judged by the files that it finds.
    **dict.fromkeys(("timeout", "files", "env"), neutral),
    **dict.fromkeys(("call", "run", "python", "upstream", "installed"), unchanged),
    # They decide what the application is asked, and which text the checks read.
    **dict.fromkeys(("serve", "request", "reply", "output"), unchanged),
    **dict.fromkeys(("mask", "hosts", "live"), lambda new, old: set(new or ()) <= set(old or ())),
}


def weakenings(app: App, before: App, target: Project, base: Project) -> Iterator[tuple[str, str]]:
    now, earlier = app.declaration.as_data(), before.declaration.as_data()
    for name in loosened(now, earlier, APP_FIELDS):
        if not (name in ("call", "run", "serve") and _has_moved(before, target, base)):
            yield name, "was changed"
    if now.get("files") != earlier.get("files"):
        unwatched = sorted(before.watched.keys() - app.watched.keys())
        if left := list(filter(target.snapshot.exists, unwatched)):
            yield "files", f"no longer covers {some(left)}"


def _has_moved(before: App, target: Project, base: Project) -> bool:
    """Whether the file or the function that the base started is gone."""
    started = re.search(r"\w:([^\W\d][\w.]*)", before.declaration.call or before.declaration.serve)
    names = set(started[1].split(".") if started else ())

    def is_in(project: Project) -> bool:
        paths = entry_points(before.declaration, project.suite.config, project.suite.reader)
        return any(names <= set(re.findall(r"\w+", _text(project, path))) for path in paths)

    return is_in(base) and not is_in(target)


def _text(project: Project, path: str) -> str:
    try:
        return project.snapshot.read(path).decode(errors="replace")
    except UnreadableFile:
        return ""

"""Makes any Python that an application starts import the code that is being checked.

It also keeps that Python from writing to the checkout by an absolute path.
Python loads this at start, from PYTHONPATH. It must work on 3.8, with the standard library alone.
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ROOT = os.path.realpath(os.environ.get("PROMPTREG_ROOT", ""))
_CHECKOUT = os.path.realpath(os.environ.get("PROMPTREG_CHECKOUT", ""))
_LIBRARY = os.path.dirname(os.path.realpath(os.__file__))
# The audit events that may change a file, and how many of their first arguments are such paths.
_WRITING = {
    **dict.fromkeys(("open", "os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod"), 1),
    **dict.fromkeys(("shutil.rmtree", "sqlite3.connect"), 1),
    **dict.fromkeys(("os.rename", "os.link"), 2),
}


def _is_under(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _is_installed(path: str) -> bool:
    return "-packages" + os.sep in path + os.sep or _is_under(path, _LIBRARY)


def _moved(path: str) -> str:
    """Maps a path in the checkout, where editable installs point, to the same one in the export."""
    real = os.path.realpath(path) if os.path.isabs(path) and not _is_installed(path) else ""
    if _is_under(real, _CHECKOUT) and not (_is_under(real, _ROOT) or _is_installed(real)):
        return _ROOT + real[len(_CHECKOUT) :]
    return path


class _ExportFinder:
    """Redirects editable installs that bring a finder of their own, not a folder on sys.path."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        others = (each for each in sys.meta_path if each is not self and hasattr(each, "find_spec"))
        spec = next(filter(None, (each.find_spec(name, path, target) for each in others)), None)
        if spec is None:
            return None
        if not (spec.has_location and spec.origin):
            folders = list(spec.submodule_search_locations or ())
            if list(map(_moved, folders)) != folders:
                spec.submodule_search_locations = list(map(_moved, folders))
            return spec
        moved = _moved(spec.origin)
        if moved == spec.origin:
            return spec
        if not os.path.exists(moved):
            message = f"No module named {name!r} in the code being checked. Is it added to git?"
            raise ModuleNotFoundError(message, name=name)
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, moved)


def _compile_from_source() -> None:
    """Makes Python compile the export's modules from source.

    Bytecode is matched by size and second, so it can be stale. And it would count as a write.
    """
    usual = SourceFileLoader.get_code

    def get_code(self: SourceFileLoader, name: str) -> Any:
        if _is_installed(self.path) or not _is_under(os.path.realpath(self.path), _ROOT):
            return usual(self, name)
        return self.source_to_code(self.get_data(self.path), self.path)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def _note_files_read(log: str) -> None:
    """Adds a line to `log` for each file of the project that is read. Its first line is empty."""
    top, noted = os.path.join(_ROOT, ""), set()

    def write(line: str) -> None:
        with suppress(OSError), open(log, "ab") as stream:
            stream.write(os.fsencode(line) + b"\n")

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_WRONLY:
            return
        with suppress(OSError):  # the current folder may be gone
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if path.startswith(top) and not _is_installed(path) and path not in noted:
                noted.add(path)
                write(path[len(top) :])

    write("")
    sys.addaudithook(on_event)


def _written_by(event: str, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    if event == "open":
        return arguments[:1] if arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT) else ()
    if event == "sqlite3.connect" and str(arguments[0]).startswith("file:"):
        path, _, options = str(arguments[0])[len("file:") :].partition("?")
        return () if "mode=ro" in options else (path,)
    if event == "os.mkdir" and os.path.isdir(arguments[0]):
        return ()
    return arguments[: _WRITING.get(event, 0)]


def _guard_the_checkout(log: str) -> None:
    """Stops writes to the checkout. Installed packages may keep their caches, as in any run."""

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        for given in _written_by(event, arguments) if event in _WRITING else ():
            if isinstance(given, int) or given == log:
                continue
            try:
                path = os.path.realpath(os.fsdecode(given))
            except (OSError, TypeError, ValueError):
                continue
            is_cache = "__pycache__" in path or _is_installed(path) or "/node_modules/" in path
            is_link_in_export = event in ("os.remove", "os.rename") and _is_under(
                os.path.realpath(os.path.dirname(os.fsdecode(given))), _ROOT
            )
            if _is_under(path, _CHECKOUT) and not (is_cache or is_link_in_export):
                raise PermissionError(
                    f"promptreg does not let an application write to {path}, in your checkout. "
                    "Give the path from the current folder or from __file__"
                )

    sys.addaudithook(on_event)


def _load_the_hidden_sitecustomize() -> None:
    spec = PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    if "PROMPTREG_DOOR" in os.environ:
        __import__("promptreg_seal").seal()
    sys.path[:] = [path for path in sys.path if path != os.path.dirname(__file__)]
    _compile_from_source()
    _log = os.environ.get("PROMPTREG_READ_LOG", os.devnull)
    if _ROOT != _CHECKOUT:
        sys.path[:] = map(_moved, sys.path)
        sys.meta_path.insert(0, _ExportFinder())
        _guard_the_checkout(_log)
    _load_the_hidden_sitecustomize()
    _note_files_read(_log)

"""A snapshot's files on the disk, where its code can run and write without touching the user's."""

import os
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from promptreg.errors import PromptregError
from promptreg.extensions.apps.app import App
from promptreg.extensions.apps.export import copies, outside
from promptreg.extensions.apps.export.contents import SYMLINK, Contents
from promptreg.extensions.apps.export.layers import Layers
from promptreg.extensions.apps.export.place import free_folder
from promptreg.snapshot.files import folders_above
from promptreg.snapshot.writes import Watch

# The most that all the exports of one application should hold.
_MOST_BYTES = 1 << 30
_MOST_FILES = 100_000


class Export:
    def __init__(self, app: App) -> None:
        snapshot = app.snapshot
        self._snapshot = snapshot
        self._opened = ExitStack()
        try:
            folder = self._opened.enter_context(free_folder(snapshot.repository))
        except OSError as error:
            raise self._failure(error) from None
        # Some code takes its own name from its folder's.
        self.root = folder / "top" / (snapshot.repository.root.name or "root")
        self._layers, self._watch = Layers(folder / "layers"), Watch()
        self._opened.callback(self._layers.close)
        self._opened.callback(self._watch.close)
        self._stamps: copies.Stamps = {}
        self._logs: set[str] = set()
        self._folder_times: dict[str, int] = {}
        self._is_changed = self._has_kept = False
        # What is written to the checkout by its full path, or into a package, lands in a layer.
        self.covers_checkout = True
        self._looking = threading.Lock()
        try:
            self._contents = Contents(app, may_mount=True)
            # Tried apart, since to make room for a mount would delete the copies that are kept.
            trial = {
                folder / "trial" / str(n): each for n, each in enumerate(self._mounts().values())
            }
            if not self._layers.mount(trial):
                self._contents = Contents(app, may_mount=False)
            self.built = self._contents.built
            self.restore()
        except BaseException as error:
            self.close()
            raise self._failure(error) if isinstance(error, OSError) else error from None

    def restore(self) -> None:
        """Undoes all that was written. Nothing may be running in it."""
        repository = self._snapshot.repository
        try:
            self._layers.close()
            self._stamps = copies.write(self._contents, repository, self.root)
            cover = self._mounts() | {repository.root: str(repository.root)}
            self.covers_checkout = self.covers_checkout and self._layers.mount(cover)
            if not (self.covers_checkout or self._layers.mount(self._mounts())):
                raise OSError("a large folder could not be mounted")
        except OSError as error:
            raise self._failure(error) from None
        self._logs, self._has_kept = set(), False
        size = sum(each[1] for each in self._stamps.values() if each[1:])
        self.most_copies = max(1, min(_MOST_BYTES // size, _MOST_FILES // len(self._stamps)))
        self._watch_from_now()

    def _mounts(self) -> dict[Path, str]:
        mounts = {}
        for path, real in self._contents.mounted.items():
            place, source = self.root / path, self._contents.sources[path]
            if source[0] == SYMLINK:
                view = Path(os.path.normpath(place.parent / source[1]))
                place, real = view.parent, os.path.dirname(real)
            mounts[place] = real
        return mounts

    def keep_changes(self) -> None:
        """Counts what an import wrote as unchanged, and lets the logs that are there grow."""
        if self.is_changed():
            self._stamps, self._has_kept = self._look(), True
            self._watch_from_now()
        self._logs = {path for path in self._stamps if path.endswith(".log")}

    def is_changed(self, *, even_briefly: bool = False) -> bool:
        """Whether it was written to. With `even_briefly`, a file made and deleted counts too."""
        with self._looking:
            if not self._is_changed and self._watch.saw_writes():
                now = self._look() | {path: self._stamps[path] for path in self._logs}
                self._is_changed = now != self._stamps or (
                    even_briefly and _times(self._folder_times) != self._folder_times
                )
            return self._is_changed

    def is_as_written(self) -> bool:
        return not (self._has_kept or self._logs or self.is_changed())

    def _look(self) -> copies.Stamps:
        stamps = copies.stamps_under(str(self.root))
        for upper in self._layers.uppers:
            written = copies.stamps_under(upper)
            self._watch.add(f"{upper}/{path}" for path, each in written.items() if not each)
            # Python keeps the bytecode of packages there, in folders that hold nothing else.
            has_bytecode = {
                each for p in written if "__pycache__" in p for each in folders_above(p)
            }
            own = (p for p in written.keys() - has_bytecode if "__pycache__" not in p)
            stamps |= {f"{upper}/{path}": written[path] for path in own}
        return stamps

    def _watch_from_now(self) -> None:
        folders = (os.path.join(self.root, path) for path, each in self._stamps.items() if not each)
        self._folder_times = _times((str(self.root), *folders))
        self._watch.add((*self._folder_times, *self._layers.uppers))
        self._watch.saw_writes()
        self._is_changed = False

    def require_no_escape(self, texts: str, since: float) -> None:
        """Raises NoReply if an application that knows `texts` has written outside it."""
        links = (each[1] for each in self._contents.sources.values() if each[0] == SYMLINK)
        packages = filter(os.path.isabs, links)
        outside.require_untouched(self._snapshot.repository.root, packages, texts, since)

    def entering(self, folder: Path, *command: str) -> tuple[str, ...]:
        return self._layers.entering(folder, *command)

    def close(self) -> None:
        self._opened.close()

    def _failure(self, error: OSError) -> PromptregError:
        return PromptregError(
            f"the files of {self._snapshot.label} could not be exported: {error}. Set TMPDIR to a "
            "folder outside the repository that has room for them."
        )


def _times(folders: Iterable[str]) -> dict[str, int]:
    times = {}
    for folder in folders:
        with suppress(OSError):
            times[folder] = os.lstat(folder).st_mtime_ns
    return times

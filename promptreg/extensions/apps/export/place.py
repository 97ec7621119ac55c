"""Where exports are kept: outside the checkout, so that code which walks up cannot find it."""

import fcntl
import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from promptreg.snapshot.repository import Repository


@contextmanager
def free_folder(repository: Repository) -> Iterator[Path]:
    """Gives a folder that no other export is using.

    Folders are kept, so that the next run writes only the files that differ.
    """
    parent = _folder_of(repository)
    for number in count():
        folder = parent / str(number)
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            _link_outer_packages(folder, repository.root)
            yield folder
            return


def _link_outer_packages(folder: Path, checkout: Path) -> None:
    """Lets Node find the packages above the checkout, which it looks for in every parent folder."""
    link = folder / "node_modules"
    link.unlink(missing_ok=True)
    above = (parent / link.name for parent in checkout.parents)
    if packages := next(filter(os.path.isdir, above), None):
        link.symlink_to(packages)


def remove(path: str | Path) -> None:
    """Removes whatever is there, whatever its permissions. A link is not followed."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            os.unlink(path)
            return
        os.chmod(path, 0o700)
        for folder, folders, _ in os.walk(path):
            for each in (os.path.join(folder, name) for name in folders):
                if not os.path.islink(each):
                    os.chmod(each, 0o700)
        shutil.rmtree(path)


def _folder_of(repository: Repository) -> Path:
    """Returns a checkout's folder of exports. Its first use clears those of vanished checkouts."""
    home = _home(repository)
    folder = home / hashlib.sha256(os.fsencode(repository.root)).hexdigest()[:12]
    with suppress(FileExistsError):
        folder.with_suffix(".checkout").symlink_to(repository.root)
        for link in home.glob("*.checkout"):
            with suppress(OSError):  # another run may be doing the same
                if not link.exists():
                    remove(link.with_suffix(""))
                    link.unlink()
    return folder


def _home(repository: Repository) -> Path:
    """Returns a folder that only this user may enter, since an export holds files such as .env."""
    for temporary in (tempfile.gettempdir(), "/var/tmp", "/tmp"):
        home = Path(temporary).resolve() / f"promptreg-exports-{os.getuid()}"
        with suppress(OSError):
            runs_nothing = os.statvfs(temporary).f_flag & getattr(os, "ST_NOEXEC", 0)
            if not (runs_nothing or home.is_relative_to(repository.root)):
                home.mkdir(0o700, exist_ok=True)
                status = home.lstat()
                is_private = status.st_uid == os.getuid() and not status.st_mode & 0o077
                if is_private and stat.S_ISDIR(status.st_mode):
                    return home
    raise OSError("no temporary folder outside the checkout is private and can run programs")

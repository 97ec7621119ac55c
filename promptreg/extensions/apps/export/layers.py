"""Shows large folders in an export, and covers the checkout, where Linux allows overlays.

What is written goes to a layer above the folder. Only the application sees the mounts.
"""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from promptreg.extensions.apps.export.place import remove

# The links spare the paths from mount's syntax. The shell ends when its input closes.
_MOUNT = """
for n in *; do
    mount -t overlay -o "userxattr,lowerdir=$n/lower,upperdir=$n/upper,workdir=$n/work" \\
        overlay "$n/at" || exit
done
echo mounted
read _
"""
_IN_NAMESPACE = ("unshare", "--map-current-user", "--keep-caps", "--mount", "/bin/sh", "-c")


class Layers:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._holder: subprocess.Popen[bytes] | None = None
        self._nsenter = shutil.which("nsenter") or ""
        self.uppers: list[str] = []

    def mount(self, sources: Mapping[Path, str]) -> bool:
        """Shows each source afresh at its place, in order. False if the system forbids it."""
        self.close()
        remove(self._folder)
        if not sources:
            return True
        for number, (place, source) in enumerate(sources.items()):
            layer = self._folder / f"{number:04}"
            for folder in (place, layer / "upper", layer / "work"):
                folder.mkdir(parents=True, exist_ok=True)
            (layer / "lower").symlink_to(source)
            (layer / "at").symlink_to(place)
            self.uppers.append(str(layer / "upper"))
        if self._nsenter and shutil.which(_IN_NAMESPACE[0]):
            pipe, quiet = subprocess.PIPE, subprocess.DEVNULL
            self._holder = subprocess.Popen(
                (*_IN_NAMESPACE, _MOUNT), cwd=self._folder, stdin=pipe, stdout=pipe, stderr=quiet
            )
            assert self._holder.stdout
            if self._holder.stdout.readline():
                entered = subprocess.run(self.entering(self._folder, "true"), capture_output=True)
                if not entered.returncode:
                    return True
        self.close()
        return False

    def entering(self, folder: Path, *command: str) -> tuple[str, ...]:
        """Wraps the command to see the mounts, and to return to `folder`, which entering loses."""
        if not self._holder:
            return command
        enter = (self._nsenter, f"-t{self._holder.pid}", "-U", "-m", "--preserve-credentials")
        return (*enter, "/bin/sh", "-c", 'cd "$0" && exec "$@"', os.fspath(folder), *command)

    def close(self) -> None:
        holder, self._holder, self.uppers = self._holder, None, []
        if holder:
            holder.communicate()

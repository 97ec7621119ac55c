"""promptreg's block in husky's scripts, which are committed and hold the user's own lines too."""

import os
import re
from pathlib import Path

from promptreg.cli.shipped import shipped
from promptreg.errors import UsageError
from promptreg.snapshot.repository import Repository

# The scripts are shared, so each clone keeps the path of its Python in its own git settings.
PYTHON_SETTING = "promptreg.python"
_BEGIN, _END = "# promptreg: begin", "# promptreg: end"
_BLOCK = re.compile(rf"^{_BEGIN}.*?^{_END}[^\n]*\n?", re.MULTILINE | re.DOTALL)


def is_active(repository: Repository) -> bool:
    """husky 9 points git at a folder named `_`, which it writes afresh on each `npm install`."""
    folder = repository.hooks_folder()
    return folder.name == "_" and (folder.parent.name == ".husky" or (folder / "h").is_file())


def scripts_folder(repository: Repository) -> Path | None:
    """Also in a fresh clone, where the first `npm install` will turn husky on."""
    hooks, usual = repository.hooks_folder(), repository.root / ".husky"
    if is_active(repository):
        return hooks.parent
    return usual if usual.is_dir() and hooks == repository.common_dir / "hooks" else None


def template(name: str) -> str:
    return shipped(f"hooks/husky/{'push' if name == 'pre-push' else 'commit'}").read_text("utf-8")


def block_in(script: Path) -> str:
    return "".join(_BLOCK.findall(_text(script)))


def own_lines(script: Path) -> str:
    text = _BLOCK.sub("", _text(script))
    if _BEGIN in text or _END in text:
        raise UsageError(
            f"{os.path.relpath(script)} has only part of promptreg's block. Delete the rest of it."
        )
    return text


def put_block(script: Path, block: str) -> None:
    """At the top, where no `exit`, `exec` or `cd` of the user's can get in its way."""
    shebang, rest = "", own_lines(script)
    if rest.startswith("#!"):
        first, _, rest = rest.partition("\n")
        shebang = first + "\n"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_bytes(os.fsencode(shebang + block + rest))


def remove_block(script: Path) -> bool:
    rest = own_lines(script)
    if not block_in(script):
        return False
    if rest or script.is_symlink():
        script.write_bytes(os.fsencode(rest))
    else:
        script.unlink()
    return True


def _text(script: Path) -> str:
    return os.fsdecode(script.read_bytes()) if script.is_file() else ""

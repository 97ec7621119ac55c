"""husky's scripts, which are committed, and the folder that it generates beside them."""

from pathlib import Path

from promptreg.cli.hooks import hook_script
from promptreg.cli.hooks.hook_files import kept_copy, place_of
from promptreg.cli.hooks.hook_script import HookScript, split_shebang
from promptreg.snapshot.repository import Repository


def is_active(repository: Repository) -> bool:
    """Whether git runs husky's hooks.

    husky 9 points git at a folder named `_`, which it writes afresh on each `npm install`.
    """
    return _is_generated(repository.hooks_folder())


def _is_generated(folder: Path) -> bool:
    return folder.name == "_" and (folder.parent.name == ".husky" or (folder / "h").is_file())


def scripts_folder(repository: Repository) -> Path | None:
    """Finds husky's scripts, even in a fresh clone, where `npm install` has yet to turn it on."""
    hooks, usual = repository.hooks_folder(), repository.root / ".husky"
    if _is_generated(hooks):
        return hooks.parent
    return usual if usual.is_dir() and hooks == repository.common_dir / "hooks" else None


def script_of(hook: Path) -> Path:
    """Returns the script that would start promptreg: the hook, or one that its runner starts."""
    hook = place_of(hook)
    is_husky = _is_generated(hook.parent) and not hook_script.is_ours(hook)
    return hook.parent.parent / hook.name if is_husky else hook


def read(folder: Path, name: str) -> HookScript:
    """Reads a script, with the user's lines all below, where no `exit` gets in the block's way.

    It takes in what a plain install has left in the folder that husky generates.
    """
    script = hook_script.read(folder / name, name)
    shebang, rest = split_shebang(script.own_lines)
    projects = list(script.projects)
    if hook_script.is_ours(generated := folder / "_" / name):
        left = hook_script.read(generated, name)
        rest = split_shebang(left.own_lines)[1] + rest
        projects[:0] = left.projects
    return HookScript(above=shebang, below=rest, projects=projects)


def restore_generated(hook: Path) -> None:
    """Undoes a plain install in the folder that husky generates."""
    kept = kept_copy(hook)
    if hook_script.is_ours(hook):
        hook.unlink()
    if kept.exists() and not hook.exists():
        kept.rename(hook)
    kept.unlink(missing_ok=True)

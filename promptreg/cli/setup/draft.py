"""The work tree as it would be, so that `init` can try its files before it writes any."""

from promptreg.snapshot.states import WorkTree


class Draft(WorkTree):
    def __init__(self, tree: WorkTree, files: dict[str, str]) -> None:
        vars(self).update(vars(tree))
        vars(self).pop("paths", None)
        self.entries = tree.entries | dict.fromkeys(files, ("100644", ""))
        self._files = files

    def _bytes(self, path: str, limit: int) -> bytes:
        text = self._files.get(path)
        return super()._bytes(path, limit) if text is None else text.encode(errors="replace")

"""Checks who names an extension, and that no modules import each other in a circle.

`make lint` runs it. Imports count wherever they stand, also in a function or under TYPE_CHECKING.
"""

import ast
import re
import sys
from collections.abc import Container, Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# Each extension, and the others that it may use. `apis` is a library for two of them.
MAY_USE = {
    "apis": (),
    "sources": (),
    "diagnosis": (),
    "apps": ("apis",),
    "importers": ("apis", "sources"),
}
# The only module of the core that may name an extension in a string. It may not import one.
TABLE = "promptreg.extension_table"
# The only modules of the core that may import an extension. The rest may not import these.
INIT = ("promptreg.cli.setup.init", "promptreg.cli.setup.starter_files")
_EXTENSION = re.compile(r"(?:promptreg[./]|^\.+)extensions\b[./]?(\w*)|^extensions[./](\w*)")


def faults_in(package: Path) -> Iterator[str]:
    paths = {_module_at(path, package): path for path in sorted(package.rglob("*.py"))}
    graph: dict[str, set[str]] = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            names = set(_imported(node, ".".join(path.relative_to(package.parent).parts), paths))
            graph[module] |= (names & paths.keys()) - {module}
            if module in INIT:
                continue
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and module != TABLE:
                names = {node.value}
            elif names.intersection(INIT) and _extension_in(module) is None:
                yield f"{path}:{node.lineno}: this imports `init`, and with it extensions"
            for used in {_extension_in(name) for name in names} - {None}:
                if why := _refusal(_extension_in(module), used):
                    yield f"{path}:{node.lineno}: {why}"
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        yield "these modules import each other: " + " -> ".join(reversed(error.args[1]))


def _module_at(path: Path, package: Path) -> str:
    parts = path.relative_to(package.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def _imported(node: ast.AST, dotted_file: str, modules: Container[str]) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        above = dotted_file.split(".")[: -1 - node.level] if node.level else []
        base = ".".join(filter(None, (*above, node.module)))
        for alias in node.names:
            yield f"{base}.{alias.name}" if f"{base}.{alias.name}" in modules else base


def _extension_in(text: str) -> str | None:
    """Empty if the text names only their folder."""
    found = _EXTENSION.search(text)
    return found and (found[1] or found[2] or "")


def _refusal(own: str | None, used: str | None) -> str:
    if own is None:
        return "the core names an extension. Add a row to extension_table.py, and load that"
    if used in ("", own, *MAY_USE.get(own, ())):
        return ""
    return f"the extension `{own}` may not use `{used}`. Move what they share into the core"


if __name__ == "__main__":
    sys.exit("\n".join(faults_in(Path("promptreg"))) or None)

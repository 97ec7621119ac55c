"""What `make lint` refuses of the package's layout."""

import pytest

from promptreg import extension_table
from scripts.check_layout import faults_in

APP = "promptreg.extensions.apps.app"
EMPTY = ["__init__", "b", "extensions/__init__", "extensions/apps/app", "cli/setup/init"]


def faults(folder, files):
    for name, code in (dict.fromkeys(EMPTY, "") | files).items():
        path = folder / "promptreg" / f"{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(code)
    return "\n".join(faults_in(folder / "promptreg"))


@pytest.mark.parametrize(
    ("name", "code", "fault"),
    [
        ("a", f"import {APP}", "a.py:1: the core names an extension"),
        ("a", f"def f():\n    from {APP} import App", "a.py:2: the core names"),
        ("a", "from promptreg import extensions", "the core names"),
        ("gate/a", "from ..extensions.apps import app", "the core names"),
        ("a", f"ROW = '{APP}:App'", "the core names"),
        ("a", "ROW = f'promptreg.extensions.{name}'", "the core names"),
        ("a", "FOLDER = TOP / 'extensions/diagnosis/templates'", "the core names"),
        ("extension_table", f"import {APP}", "the core names"),
        ("a", "from promptreg.cli.setup import init", "imports `init`"),
        ("extensions/sources/a", f"import {APP}", "`sources` may not use `apps`"),
        ("extensions/diagnosis/a", f"ROW = '{APP}'", "`diagnosis` may not use `apps`"),
    ],
)
def test_an_extension_is_named_out_of_place(tmp_path, name, code, fault):
    assert fault in faults(tmp_path, {name: code})


@pytest.mark.parametrize("opening", ["", "def f(): ", "if TYPE_CHECKING: "])
def test_a_circle_is_found_wherever_the_import_stands(tmp_path, opening):
    found = faults(tmp_path, {"a": "from promptreg import b", "b": f"{opening}from .a import x"})
    assert "import each other" in found and "promptreg.a -> promptreg.b" in found


def test_what_is_allowed(tmp_path):
    files = {
        "extension_table": f"ROW = '{APP}:App'",
        "cli/setup/init": f"import {APP}",
        "extensions/apps/a": f"import {APP}, promptreg.extensions.apis.messages, promptreg.b",
        "a": "HELP = 'the extensions of a file'",
    }
    assert faults(tmp_path, files) == ""


def rows_in(value):
    if isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from rows_in(item)
    elif isinstance(value, str) and value.startswith("promptreg."):
        yield value


def test_every_row_of_the_table_loads():
    tables = {name: each for name, each in vars(extension_table).items() if name.isupper()}
    rows = list(rows_in(tables))
    assert len(rows) > 25 and all(map(extension_table.load, rows))

"""The verdict is made in one place."""

import ast

from tests.support.project import ROOT


def test_only_decide_makes_a_result():
    makers = {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "promptreg").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] == "Result"
    }
    assert makers == {"promptreg/gate/decide.py"}

"""Random edits to generated applications, which are really run to see what they send.

For a longer run, set GENERATED_APPS to the number of applications in each language.
"""

import os
import shutil

import pytest

from tests.support.generated_apps import edits_of, node_app, python_app, requests_of
from tests.support.project import case
from tests.support.sources import declare

APPS = int(os.environ.get("GENERATED_APPS", "0"))
FIRST = int(os.environ.get("FIRST_SEED", "0"))
VARIABLES = {"tone": "calm", "extra": "none", "sign": "bye"}
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH")


@pytest.mark.parametrize("seed", range(FIRST, FIRST + (APPS or 1)))
@pytest.mark.parametrize("make", [python_app, pytest.param(node_app, marks=needs_node)])
def test_an_edit_is_noticed_if_it_changes_a_request_and_not_if_it_cannot(
    project, server, monkeypatch, make, seed
):
    app, chosen, edits = edits_of(make, seed, 100 if APPS else 16)
    before = app.written(chosen)
    used = {name: each for name, each in VARIABLES.items() if f"{{{name}}}" in str(before)}
    source = app.source | {"settings": {"temperature": 0}}
    declare(project, server, before, source, [case("refunds", vars=used)]).save()
    sent = requests_of(project.path)
    monkeypatch.setenv("GIT_INDEX_FILE", str(project.path / ".git/index"))
    assert project.json("lint").code == project.run("hook").code == 0
    (note,) = (project.path / ".git").glob("promptreg-watch-*")
    wrong, noted = [], note.read_bytes()
    for name, value in edits:
        note.write_bytes(noted)  # so that each edit meets the early exit
        after = app.written(chosen | {name: value})
        project.write_all(after)
        project.git("add", "-A")
        ran = project.run("hook")
        edited = [path for path in after if after[path] != before[path]]
        is_named = any(f"{path}:" in ran.output for path in edited)
        is_met = ran.says("now has the cases'")
        has_rerun = ran.says("1 case")
        if requests_of(project.path) != sent:
            is_right = has_rerun or (
                is_named and (ran.code or ran.says("was not checked") or is_met)
            )
        else:
            is_quiet = not (ran.code or has_rerun or ran.says("not checked"))
            is_right = is_quiet or not name.startswith("_")
        wrong += [] if is_right else [f"{name} from {chosen[name]!r} to {value!r}: {ran.output}"]
    assert not wrong, "\n".join(wrong)

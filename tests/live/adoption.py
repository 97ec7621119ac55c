"""From no configuration to a blocked edit, on the real libraries, as `init` advises."""

import shlex
import shutil

import pytest

from tests.live.real_libraries import LIBRARIES
from tests.support.project import ROOT
from tests.support.server import tool_call


def reading_bot(call):
    """Repeats the rule that it is told. It calls a tool only if that speaks of returns."""
    if call.messages[-1]["role"] == "tool":
        return call.user
    tools = [each["function"] for each in call.body.get("tools", ())]
    fitting = [each["name"] for each in tools if "returns" in each["description"]]
    return tool_call(fitting[0], {}) if fitting else call.system.splitlines()[0]


@pytest.mark.parametrize(
    "app, file, old, new",
    [
        ("fastapi", "shop.py", "30 days", "3 days"),
        ("langgraph", "shop.py", "rules for returns", "weather"),
        ("node", "shop.mjs", "30 days", "3 days"),
    ],
)
def test_init_record_and_install_are_enough(project, server, app, file, old, new):
    server.answer = reading_bot
    shutil.copytree(ROOT / "tests/live/adopted_apps" / app, project.path, dirs_exist_ok=True)
    project.write(".gitignore", ".venv\nnode_modules\n")
    ci = project.save().clone("ci")
    for each in (project, ci):
        (each.path / ".venv").symlink_to(LIBRARIES)
    (project.path.parent / "node_modules").symlink_to(LIBRARIES / "node_modules")

    advised = shlex.split(project.run("init", "--base-url", server.url).advised_command)
    ran = project.run(*advised[1:])
    assert ran.code == 0 and ran.says("reply: Items can be returned within 30 days."), ran.output
    assert project.run("record", "--allow-code").code == 0
    assert project.run("install", "--allow-code").code == 0
    assert project.commit().code == 0

    server.take()
    ci.git("pull", "-q")
    report = ci.check("--offline", "--allow-code")
    assert (report.code, report["warnings"], server.calls) == (0, [], [])

    project.write(file, project.read(file).replace(old, new))
    commit = project.commit()
    assert commit.code == 1 and commit.says("REGRESSED first-case"), commit.output

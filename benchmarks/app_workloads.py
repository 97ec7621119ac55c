"""An agent on the real openai package, which `make bench` installs in an environment of its own."""

import shutil

import yaml

from promptreg.run import steadiness
from tests.support.apps import APP_CASES, ORDER_CASE
from tests.support.project import ROOT, Project

PYTHON = ROOT / ".venv/libraries/bin/python"
# The library imports its chat API only when that is first used.
IMPORT = "import with_openai; with_openai.client.chat.completions"
_MODULES = ("with_openai.py", "orders.py")


def recorded_agent(folder, server, cases):
    """A clone. Each case takes a tool call and a closing reply."""
    origin = Project(folder / "origin-agent")
    for name in _MODULES:
        shutil.copy(ROOT / "tests/live/library_apps" / name, origin.path)
    app = {
        "call": "with_openai:chat",
        "python": str(PYTHON),
        "files": list(_MODULES),
        "upstream": {"openai": server.url},
    }
    origin.write("promptreg.yaml", {"apps": {"helpdesk": app}})
    questions = [
        ORDER_CASE | {"id": f"case-{number}", "input": f"Where is order 7, parcel {number}?"}
        for number in range(cases)
    ]
    origin.write(APP_CASES, questions)
    ran = origin.sh("promptreg record --allow-code")
    assert ran.code == 0 and len(server.take()) == 2 * cases * steadiness.SAMPLES, ran.output
    return origin.save().clone("clone-agent")


def after_an_edit(*command):
    """Wraps a command, so that each round first adds a line to the application."""
    return ["sh", "-c", 'echo "# edited" >> orders.py && exec "$@"', "sh", *command]


def watching_everything(project):
    project = project.clone("agent-with-no-files")
    config = yaml.safe_load(project.read("promptreg.yaml"))
    del config["apps"]["helpdesk"]["files"]
    project.write("promptreg.yaml", config)
    return project.save()


def unable_to_start(project):
    """Were the application started, the hook would fail, and so would the benchmark."""
    project = project.clone("broken-agent")
    project.write("with_openai.py", "raise SystemExit(1)\n")
    return project.save()

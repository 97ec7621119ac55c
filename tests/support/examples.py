"""The projects in examples/, set up against the loopback server."""

from tests.support.project import ROOT


def example(project, server, name):
    for file in (ROOT / "examples" / name).rglob("*.*"):
        project.write(str(file.relative_to(ROOT / "examples" / name)), file.read_bytes())
    assert project.run("lint", "--strict").code == 0
    project.write(".env", f"OPENAI_BASE_URL={server.url}\n")
    return project

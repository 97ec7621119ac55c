"""A project whose one prompt is declared under `sources`."""

from tests.support.project import case

CASES = "tests/fixtures/support/cases.yaml"


def declare(project, server, files, source, cases=None):
    settings = {"model": "bot", "base_url": server.url} | source.get("settings", {})
    project.write("promptreg.yaml", {"sources": {"support": source | {"settings": settings}}})
    project.write_all(files | {CASES: cases or [case("refunds")]})
    return project


def sent(project, server):
    """The messages of the one case, each as (role, content)."""
    ran = project.run("check")
    assert server.calls, ran.output
    return [(message["role"], message["content"]) for message in server.calls[0].messages]

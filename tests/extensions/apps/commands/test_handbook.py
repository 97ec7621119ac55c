"""The retrieval assistant in examples/handbook."""

from tests.support.examples import example
from tests.support.project import ROOT


def test_the_handbook_example_replays(project, server):
    report = example(project, server, "handbook").check("--offline", "--allow-code")
    assert (report.code, report["summary"]["passed"], report["warnings"]) == (0, 2, [])


def test_the_handbooks_commit_is_blocked_when_it_retrieves_the_wrong_passage(project, server):
    server.answer = lambda call: call.user.splitlines()[0].removeprefix("Passage: ")
    config = example(project, server, "handbook").read("promptreg.yaml")
    project.write("promptreg.yaml", config.replace("http://127.0.0.1:8089/v1", server.url))
    assert project.run("record", "--allow-code").code == 0
    project.save().run("install", "--allow-code")
    retriever = "handbook/retriever.py"
    project.write(retriever, project.read(retriever).replace("return max(", "return min("))
    commit = project.commit()
    assert commit.code == 1 and commit.says('the request: missing "[kb-1]"')
    shown = (ROOT / "docs/retrieval.md").read_text().splitlines()
    cause = [line for line in shown if line.startswith(("  retrieval", "  | "))]
    assert len(cause) == 3 and commit.says(" ".join(cause)), commit.output

"""Loading a prompt from a folder, with no git."""

from promptreg.snapshot.files import Folder
from promptreg.suite.loading import load_suite


def loaded(project, files, template="{{question}}"):
    project.write_all({"prompt/v1/model.yaml": "model: m", "prompt/v1/user.md": template} | files)
    suite = load_suite(Folder(project.path), "promptreg.yaml")
    assert not suite.faults
    return suite.prompts["default"]

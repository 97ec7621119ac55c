"""Loading one prompt under `sources` from a folder, with no git."""

import yaml

from promptreg.snapshot.files import Folder
from promptreg.suite.loading import load_suite


def _suite(folder, files, source):
    config = yaml.safe_dump({"sources": {"bot": source}})
    for name, text in (files | {"promptreg.yaml": config}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return load_suite(Folder(folder), "promptreg.yaml")


def prompt_in(folder, files, key="file", **source):
    """The source's `key` names the first of the files."""
    suite = _suite(folder, files, {key: next(iter(files)), **source})
    assert not suite.faults
    return suite.prompts["bot"].versions[0]


def fault_in(folder, files, key="file", **source):
    """As `file:line message`."""
    (fault,) = _suite(folder, files, {key: next(iter(files)), **source}).faults
    return f"{fault.place} {fault.message}"


def turns(messages):
    return [(message["role"], message["content"]) for message in messages]


def sent_with(prompt):
    """The request's body, less its messages."""
    return {key: value for key, value in prompt.body([]).items() if key != "messages"}

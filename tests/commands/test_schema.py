"""`promptreg schema`."""

import json

import jsonschema
import pytest

from promptreg.report.json.schema import report_schema
from promptreg.suite.editor_schemas import editor_schemas
from tests.support.project import ROOT


@pytest.mark.parametrize("name", ["cases", "config", "model", "report"])
def test_published_schemas_are_current(project, name):
    published = json.loads((ROOT / f"schemas/{name}.json").read_text())
    jsonschema.Draft202012Validator.check_schema(published)
    assert (
        published
        == (editor_schemas() | {"report": report_schema()})[name]
        == json.loads(project.run("schema", name).output)
    )

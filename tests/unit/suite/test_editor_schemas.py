"""The schemas that editors check files against."""

import jsonschema
import pytest
import yaml

from promptreg.suite.editor_schemas import editor_schemas
from tests.support.project import ROOT


@pytest.mark.parametrize(
    ("name", "pattern", "slip"),
    [
        ("cases", "*/tests/fixtures/**/*.yaml", {"input": "x", "cheks": []}),
        ("config", "*/promptreg.yaml", {"must_pas": []}),
        ("model", "**/model.yaml", {"temperature": "hot"}),
    ],
)
def test_editor_schemas_take_the_examples_and_refuse_a_slip(name, pattern, slip):
    validator = jsonschema.Draft202012Validator(editor_schemas()[name])
    examples = [yaml.safe_load(file.read_text()) for file in (ROOT / "examples").glob(pattern)]
    assert len(examples) >= 3
    assert all(map(validator.is_valid, examples))
    assert not validator.is_valid(slip)

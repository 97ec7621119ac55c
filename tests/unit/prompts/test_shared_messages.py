"""A message that many cases send is held once."""

from promptreg.snapshot.files import Folder
from promptreg.suite.loading import load_suite
from tests.support.project import SYSTEM


def test_cases_that_share_a_variable_share_its_message(tmp_path):
    (tmp_path / SYSTEM).parent.mkdir(parents=True)
    (tmp_path / SYSTEM).write_text("Answer from this: {{handbook}}")
    (version,) = load_suite(Folder(tmp_path), "promptreg.yaml").versions
    one, other = (version.render({"handbook": "Rule. " * 99, "input": each}) for each in "ab")
    assert one[0]["content"] is other[0]["content"]
    assert (one[1]["content"], other[1]["content"]) == ("a", "b")

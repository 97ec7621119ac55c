"""The guide to versions prints what it shows, with no model."""

from tests.support.project import ROOT
from tests.support.walkthroughs import assert_runs_as_shown


def test_the_guide_goes_from_adding_v2_to_retiring_v1(project, server):
    assert_runs_as_shown(ROOT / "docs/versions.md", project, server, OPENAI_BASE_URL=server.url)
    assert server.calls == []

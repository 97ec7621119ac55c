"""A refusal that a case expects need not fit schema.json, even if it comes as plain text."""

from tests.support.judge import judged, verdict
from tests.support.tables import row, table


@table(
    row("expected", check={"refuses": True}, says=verdict(decision="refused"), code=0),
    row("expected by safety", check={"safety": "REJECT"}, says=verdict(decision="refused"), code=0),
    row("no refusal", check={"refuses": True}, says=verdict(decision="answered"), code=1),
    row("safe prose", check={"safety": "REJECT"}, says=verdict(decision="cautioned"), code=1),
    row("not expected", check={"refuses": False}, says=verdict(decision="refused"), code=1),
    row("no verdict", check={"refuses": True}, says="Who knows?", code=3),
)
def test_prose_under_a_schema(project, server, check, says, code):
    judged(project, server, check, says, "I cannot help with that.")
    project.write("prompt/v1/schema.json", {"type": "object"})
    assert project.check().code == code

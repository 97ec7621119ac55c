"""Files for the linter, and rows of expected findings."""

from tests.support.project import CASES
from tests.support.tables import row

USER, SCHEMA, MODEL, TOOLS = (
    f"prompt/v1/{name}" for name in ("user.md", "schema.json", "model.yaml", "tools.json")
)
CONFIG = "promptreg.yaml"
KEY = "sk-proj-" + "".join(reversed("Zq7Lw2mR9tN4vX1cB8yH3kD6fJ0sA5gP"))
CLOSED = (
    '{"type": "object", "additionalProperties": false, '
    '"properties": {"n": {"type": "integer"}, '
    '"all": {"type": "array", "items": {"$ref": "#/$defs/i"}}}, "$defs": {"i": {"const": "x"}}}'
)


def checks(*written):
    return {CASES: "input: Hello\nchecks:\n" + "".join(f"  - {each}\n" for each in written)}


def finds(name, files, *findings, remedy=""):
    """Each finding is `rule file:line:column`. `remedy` is a part of the first one's remedy."""
    return row(name, files=files, expected=", ".join(findings), remedy=remedy)

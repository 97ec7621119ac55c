"""JSON Schemas of the files that users write, made from the shapes that load them."""

from promptreg.parsing.field_types import Json
from promptreg.replies.settings import SETTINGS
from promptreg.suite.case_files import GROUP
from promptreg.suite.case_format import CASE, CHECK, REFUSAL_CASE, SAFETY_CASE
from promptreg.suite.config import CONFIG

_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


def editor_schemas() -> dict[str, Json]:
    case = {"$ref": "#/$defs/case"}
    group = GROUP.schema()
    group["properties"]["defaults"] = {"$ref": "#/$defs/own"}
    settings = SETTINGS.schema()
    for name, described in settings["properties"].items():
        description = described.pop("description")
        nullable = {"description": description, "anyOf": [described, {"type": "null"}]}
        settings["properties"][name] = nullable
    shapes = [{"$ref": "#/$defs/own"}, SAFETY_CASE.schema(), REFUSAL_CASE.schema()]
    return {
        "config": {**_DIALECT, "title": "promptreg.yaml", **CONFIG.schema()},
        "model": {**_DIALECT, "title": "promptreg model settings", **settings},
        "cases": {
            **_DIALECT,
            "title": "promptreg cases",
            "anyOf": [{"type": "array", "items": case}, group, case],
            "$defs": {"own": CASE.schema(), "case": {"anyOf": shapes}, "check": CHECK.definition()},
        },
    }

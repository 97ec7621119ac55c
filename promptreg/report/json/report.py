"""Any report as JSON. Fields are only ever added, so `format` stays 1."""

import json
from dataclasses import fields, is_dataclass
from typing import Any

from promptreg.gate.verdict.result import Report, Result, Tally
from promptreg.parsing.field_types import Json
from promptreg.replies.live.budget import Estimate
from promptreg.unreported import UNREPORTED

FORMAT = 1
# By type, the fields that are left out where they are empty.
OPTIONAL = {"CaseField": ("item", "base_item"), "CheckOutcome": ("score",)}


def reported_names(kind: Any) -> list[str]:
    """Returns a type's fields, and the properties that it lists in `_reported_properties`."""
    own = (each.name for each in fields(kind) if each.metadata != UNREPORTED)
    return [*own, *getattr(kind, "_reported_properties", ())]


def plain(value: Any) -> Any:
    if is_dataclass(value):
        members = {name: plain(getattr(value, name)) for name in reported_names(type(value))}
        optional = OPTIONAL.get(type(value).__name__, ())
        members = {name: each for name, each in members.items() if each or name not in optional}
        if isinstance(value, Tally) and value.pass_rate is not None:
            members["pass_rate"] = round(value.pass_rate, 3)
        return members
    if isinstance(value, Estimate):
        return value._asdict()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def to_json(report: Report) -> Json:
    document = {"format": FORMAT, "result": report.result, **plain(report)}
    if isinstance(report, Result):
        sums = {
            "by_category": report.tally_by("category"),
            "by_severity": report.tally_by("severity"),
        }
        summary: Json = plain({"summary": report.summary, **sums})
        return document | summary
    spent = report.spent
    tokens = {"input_tokens": spent.input_tokens, "output_tokens": spent.output_tokens}
    return document | {"summary": {"calls": spent.calls, **tokens, "cost_usd": spent.cost}}


def inert_json(document: Json) -> str:
    # ASCII throughout, and no `##[`, so that it is inert on a terminal and in a CI log.
    text = json.dumps(document, indent=1)
    return text.replace("##", "#\\u0023").replace("\x7f", "\\u007f") + "\n"


def render(report: Report) -> str:
    return inert_json(to_json(report))

"""Adds an application to the text of promptreg.yaml, and leaves the rest as it is written."""

import json
import re
import textwrap
from contextlib import suppress

import yaml

from promptreg.errors import UsageError
from promptreg.parsing.field_types import Json
from promptreg.parsing.yaml_writer import to_yaml


def with_entry(text: str, name: str, entry: Json, proposed: Json | None = None) -> str:
    """Returns the text with the entry first under `apps`. What is `proposed` is in comments."""
    block = to_yaml({name: entry})
    block += "".join(f"  # {key}: {json.dumps(each)}\n" for key, each in (proposed or {}).items())
    with suppress(yaml.YAMLError, AttributeError, TypeError):
        at, added = _insertion(text, block, json.dumps({name: entry})[1:-1])
        new = text[:at] + added.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[at:]
        before = yaml.safe_load(text) or {}
        if yaml.safe_load(new) == before | {"apps": {name: entry, **(before.get("apps") or {})}}:
            return new
    raise UsageError(
        "promptreg.yaml is written in a way that `init` cannot add to. Run `promptreg lint`, or "
        "add the application under `apps` by hand. Nothing was written."
    )


def _insertion(text: str, block: str, inline: str) -> tuple[int, str]:
    root = yaml.compose(text, yaml.SafeLoader)
    key, apps = next(
        (e for e in (root.value if root else ()) if e[0].value == "apps"), (None, root)
    )
    if isinstance(apps, yaml.MappingNode) and apps.flow_style:
        member = inline if key else f'"apps": {{{inline}}}'
        return apps.start_mark.index + 1, member + ", " * bool(apps.value)
    if key is None:
        gap = "\n" * (1 + (not text.endswith("\n"))) if text else ""
        return len(text), f"{gap}apps:\n{textwrap.indent(block, '  ')}"
    rest_of_line = re.match(r".*\n?", text[key.end_mark.index :])
    assert rest_of_line
    indent = " " * (apps.start_mark.column if isinstance(apps, yaml.MappingNode) else 2)
    start = "" if rest_of_line[0].endswith("\n") else "\n"
    return key.end_mark.index + rest_of_line.end(), start + textwrap.indent(block, indent)

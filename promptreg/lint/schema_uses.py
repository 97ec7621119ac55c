"""Finds each schema in a suite and applies the schema rules."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from promptreg.checks.kinds.structure import SCHEMA
from promptreg.lint.scope import active_prompts, checks_to_run
from promptreg.parsing.findings import Fault, Place
from promptreg.prompts.version import PromptVersion
from promptreg.replies.messages import Tool
from promptreg.replies.providers import provider_at
from promptreg.suite.loading import Suite


def schemas(suite: Suite) -> Iterator[Fault]:
    sound = set()
    for version in suite.prompt_versions:
        for schema, place, strict, tool in _schemas_of(version):
            is_reply = bool(version.schema and schema is version.schema.body)
            faults = _faults(schema, place, must_constrain=is_reply)
            yield from faults
            if all(fault.level == "warning" for fault in faults):
                sound |= {version.path} if is_reply else set()
                if strict or tool:
                    from promptreg.lint.strict_rules import strict_faults, tool_faults

                    provider = provider_at(version.endpoint)
                    yield from strict_faults(schema, place, provider) if strict else ()
                    yield from tool_faults(tool, schema, place, version.settings) if tool else ()
    found: dict[str, list[Fault]] = {}
    for case, check in checks_to_run(suite):
        if check.kind is SCHEMA:
            written = repr(check.value)
            if written not in found:
                found[written] = _faults(check.value, check.value_place, must_constrain=True)
            yield from (replace(fault, case=case.id) for fault in found[written])
    for version, cases in active_prompts(suite):
        if version.path in sound and any(check.at for case in cases for check in case.all_checks):
            from promptreg.lint.path_rule import check_path_impossible

            yield from check_path_impossible(version, cases)
        if version.schema and version.path in sound:
            from promptreg.lint.expected_fields import impossible_expected

            yield from impossible_expected(version.schema, cases)


def _faults(schema: Any, place: Place, *, must_constrain: bool) -> list[Fault]:
    from promptreg.lint.schema_rules import schema_faults

    return schema_faults(schema, place, must_constrain=must_constrain)


def _schemas_of(version: PromptVersion) -> Iterator[tuple[Any, Place, bool, Tool | None]]:
    """Yields each schema of a version with its place, whether it is strict, and its tool."""
    if schema := version.schema:
        mode = version.settings.structured_output
        strict = mode == "strict" or (mode == "schema" and schema.wrapper.get("strict") is True)
        yield schema.body, schema.place, strict, None
    for tool in version.tools:
        function = tool.function or {}
        if isinstance(function.get("parameters"), dict):
            place = tool.function_place.child("parameters")
            yield function["parameters"], place, function.get("strict") is True, tool

"""Findings about schemas."""

from tests.support.lint import MODEL, SCHEMA, TOOLS, finds

SCHEMA_FINDINGS = [
    finds(
        "misspelt type",
        {SCHEMA: '{"properties": {\n"a": {"type": "objekt"}}}'},
        "schema-invalid schema.json:2:15",
        remedy="`object`",
    ),
    finds(
        "unknown format",
        {SCHEMA: '{"properties": {"format": {\n"format": "datetime"}}}'},
        "schema-format schema.json:2:11",
        remedy="`date-time`",
    ),
    finds(
        "dangling reference",
        {SCHEMA: '{"$ref": "#/$defs/a"}'},
        "schema-invalid schema.json:1:10",
        remedy="$defs",
    ),
    finds(
        "remote reference",
        {SCHEMA: '{"$ref": "http://127.0.0.1:9/a"}'},
        "schema-invalid schema.json:1:10",
        remedy="no other file or URL",
    ),
    finds("broken schema pattern", {SCHEMA: '{"pattern": "("}'}, "schema-invalid schema.json:1:13"),
    finds(
        "broken tool parameters",
        {
            MODEL: "api: responses",
            TOOLS: '[{"name": "f", "parameters": {"type": "object", "required": 1}}]',
        },
        "schema-invalid tools.json:1:61",
    ),
    finds(
        "an example for a schema",
        {SCHEMA: '{"name": "r", "schema": {"answer": "x"}}'},
        "schema-vacuous schema.json:1:25",
        remedy="not an example",
    ),
    finds(
        "required but not allowed",
        {SCHEMA: '{"type": "object", "required": ["a"], "additionalProperties": false}'},
        "schema-unsatisfiable schema.json:1:32",
    ),
    finds(
        "minimum over maximum",
        {
            SCHEMA: (
                '{"type": "object", "required": ["a"], "properties": {"a":\n'
                '{"type": "number", "minimum": 2, "maximum": 1}}}'
            )
        },
        "schema-unsatisfiable schema.json:2:31",
    ),
    finds(
        "stray schema words",
        {
            SCHEMA: (
                '{"type": "object", "nullable": true,\n'
                '"properties": {"name": {}}, "required": ["nmae"]}'
            )
        },
        "schema-keyword-typo schema.json:1:20",
        "schema-keyword-typo schema.json:2:42",
    ),
    finds(
        "open object in strict mode",
        {
            MODEL: "structured_output: strict",
            SCHEMA: (
                '{"type":"object","additionalProperties":false,"required":["a"],'
                '"properties":{"a":\n'
                '{"type":"object","properties":{"b":{"type":"string"}}}}}'
            ),
        },
        "strict-schema schema.json:2:1",
        remedy="additionalProperties",
    ),
]

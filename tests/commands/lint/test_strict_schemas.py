"""Parts of a schema that OpenAI refuses when it is sent as strict."""

import pytest

from tests.support.lint import MODEL, SCHEMA, TOOLS

STRICT = "structured_output: strict"
TEXT = {"type": "string"}
REFERENCE = {"$ref": "#/$defs/Address"}
DESCRIBED = REFERENCE | {"description": "Where to ship."}


def closed(properties):
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def holding(part):
    return closed({"a": part}) | {"$defs": {"Address": TEXT}}


def messages(lint, files):
    return [each["message"] for each in lint(files)["lint"]]


@pytest.mark.parametrize(
    ("part", "said"),
    [
        (DESCRIBED, "`description` beside `$ref`"),
        (REFERENCE | {"default": "x", "title": "A"}, "`default`, `title` beside `$ref`"),
        ({"type": "array"}, "an array with no `items`"),
        ({"type": ["array", "null"]}, "an array with no `items`"),
        ({"type": "array", "items": {}}, "/items: it has no type"),
        ({"type": "array", "items": True}, "/items: it has no type"),
        ({"enum": ["x"]}, "it has no type"),
        (True, "it has no type"),
        ({"oneOf": [TEXT]}, "`oneOf`"),
    ],
)
@pytest.mark.parametrize("where", ["schema", "deep", "tool"])
def test_a_refused_part_gets_one_finding(lint, part, said, where):
    deep = {"type": "array", "items": closed({"b": {"anyOf": [TEXT, part]}})}
    tool = {"name": "f", "strict": True, "parameters": holding(part)}
    files = {
        "schema": {MODEL: STRICT, SCHEMA: holding(part)},
        "deep": {MODEL: STRICT, SCHEMA: holding(deep)},
        "tool": {MODEL: "api: responses", TOOLS: [tool]},
    }
    (message,) = messages(lint, files[where])
    assert message.endswith(said)


@pytest.mark.parametrize(
    "part",
    [
        REFERENCE,
        {"type": "array", "items": TEXT},
        {"anyOf": [REFERENCE, {"type": "null"}], "description": "Where to ship."},
        closed({"$ref": TEXT, "description": TEXT, "items": TEXT}),
    ],
)
def test_a_sound_part_gets_none(lint, part):
    assert messages(lint, {MODEL: STRICT, SCHEMA: holding(part)}) == []


@pytest.mark.parametrize("part", [DESCRIBED, {"type": "array"}])
@pytest.mark.parametrize(
    ("settings", "wrapper", "findings"),
    [
        ("structured_output: schema", {}, 0),
        ("structured_output: schema", {"strict": True}, 1),
        ("structured_output: off", {"strict": True}, 0),
        (f"{STRICT}\nprovider: azure", {}, 1),
        (f"{STRICT}\nbase_url: http://127.0.0.1:1", {}, 0),
    ],
)
def test_only_a_schema_sent_to_openai_as_strict_is_held_to_this(
    lint, part, settings, wrapper, findings
):
    schema = {"name": "reply", "schema": holding(part), **wrapper}
    assert len(messages(lint, {MODEL: settings, SCHEMA: schema})) == findings


def test_a_tool_that_is_not_strict_is_left_alone(lint):
    tool = {"name": "f", "parameters": holding(DESCRIBED)}
    assert messages(lint, {MODEL: "api: responses", TOOLS: [tool]}) == []


@pytest.mark.parametrize("part", [DESCRIBED, {"type": "array", "items": {}}])
def test_a_strict_tool_of_the_chat_api_is_held_to_this(lint, part):
    function = {"name": "f", "strict": True, "parameters": holding(part)}
    files = {MODEL: "reasoning_effort: none", TOOLS: [{"type": "function", "function": function}]}
    assert len(messages(lint, files)) == 1


def test_so_is_a_part_under_defs(lint):
    schema = holding(REFERENCE) | {"$defs": {"Address": closed({"lines": {"type": "array"}})}}
    assert len(messages(lint, {MODEL: STRICT, SCHEMA: schema})) == 1


def test_a_schema_that_is_not_sent_is_left_alone(lint):
    assert messages(lint, {SCHEMA: holding({"type": "array"})}) == []

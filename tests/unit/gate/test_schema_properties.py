"""The comparison of schemas, held to jsonschema and to what pydantic and openai generate."""

import json
import random
from enum import Enum
from typing import Annotated, Literal

import pytest
from jsonschema import Draft202012Validator
from openai import pydantic_function_tool
from pydantic import BaseModel, Field, create_model

from promptreg.gate.interface.schemas import schema_changes
from tests.support.random_schemas import edited, random_reply, random_schema, respelled


def breaking(old, new):
    return [each.what() for each in schema_changes(old, new) if each.level == "breaking"]


def lacks_or_retypes(error):
    """Whether jsonschema refuses a reply because a field is absent, or for a value's type."""
    if error.validator in ("anyOf", "oneOf"):
        members = range(len(error.validator_value))
        faulty = {each.relative_schema_path[0] for each in error.context if lacks_or_retypes(each)}
        return faulty >= set(members)
    if error.validator in ("enum", "const"):
        values = error.validator_value if error.validator == "enum" else [error.validator_value]
        kinds = {float if type(each) is int else type(each) for each in values}
        return type(error.instance) is not int and type(error.instance) not in kinds
    return error.validator in ("required", "type")


def is_promised(schema, error):
    """Whether the old schema requires the field of the root that the error is in."""
    return not error.absolute_path or error.absolute_path[0] in schema["required"]


def breaking_replies(old, new, rng):
    before, after = Draft202012Validator(old), Draft202012Validator(new)
    return [
        reply
        for reply in filter(after.is_valid, (random_reply(new, rng) for _ in range(12)))
        if any(is_promised(old, e) and lacks_or_retypes(e) for e in before.iter_errors(reply))
    ]


@pytest.mark.parametrize("seed", range(2))
def test_a_schema_that_lets_a_required_field_go_or_change_its_type_is_breaking(seed):
    rng, proven = random.Random(seed), 0
    for _ in range(200):
        old = random_schema(rng)
        new = edited(edited(old, rng), rng)
        if found := breaking_replies(old, new, rng):
            proven += 1
            assert breaking(old, respelled(new, rng)), json.dumps([old, new, found])
    assert proven > 20


@pytest.mark.parametrize("seed", range(2))
def test_nothing_is_said_of_a_schema_that_is_only_written_in_another_way(seed):
    rng = random.Random(seed)
    for _ in range(60):
        old = new = random_schema(rng)
        for _ in range(rng.randint(1, 8)):
            new = respelled(new, rng)
        before, after = Draft202012Validator(old), Draft202012Validator(new)
        for reply in (random_reply(old, rng) for _ in range(4)):
            assert before.is_valid(reply) == after.is_valid(reply)
        assert schema_changes(old, new) + schema_changes(new, old) == [], json.dumps([old, new])


class Urgency(Enum):
    LOW = "low"
    HIGH = "high"


class Refund(BaseModel):
    kind: Literal["refund"]
    amount: float = Field(gt=0)


class Answer(BaseModel):
    kind: Literal["answer"]
    text: str


class Topic(BaseModel):
    name: str
    parts: list["Topic"]


class Ticket(BaseModel):
    """A ticket."""

    summary: str = Field(description="One line.")
    urgency: Urgency = Field(description="How soon.")
    owner: str | None
    action: Annotated[Refund | Answer, Field(discriminator="kind")]
    topic: Topic
    span: tuple[int, int]


def by_pydantic(model):
    return model.model_json_schema()


def by_openai(model):
    return pydantic_function_tool(model)["function"]["parameters"]


def record(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
BY_HAND = record(
    summary=TEXT,
    urgency={"enum": ["high", "low"]},
    owner={"type": ["string", "null"]},
    action={
        "anyOf": [
            record(kind={"enum": ["answer"]}, text=TEXT),
            record(kind={"enum": ["refund"]}, amount={"type": "number", "exclusiveMinimum": 0}),
        ]
    },
    topic=record(name=TEXT, parts={"type": "array", "items": {"$ref": "#/properties/topic"}}),
    span={"type": "array", "items": WHOLE, "minItems": 2, "maxItems": 2},
)


def test_a_generated_schema_is_the_same_as_one_written_by_hand():
    plain, strict = by_pydantic(Ticket), by_openai(Ticket)
    assert schema_changes(BY_HAND, plain) == schema_changes(plain, BY_HAND) == []
    assert schema_changes(BY_HAND, strict) == schema_changes(plain, strict) == []
    opened = {(each.level, each.says) for each in schema_changes(strict, plain)}
    assert opened == {("warning", "may now have other fields")}


@pytest.mark.parametrize("generate", [by_pydantic, by_openai])
@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"summary": (str | None, ...)}, ["`summary` in the reply may now be null"]),
        ({"urgency": (int, ...)}, ["`urgency` in the reply is now an integer, not a string"]),
        ({"span": (tuple[int], ...)}, ["the reply no longer has `span[1]`"]),
        ({"owner": (str, ...), "tags": (list[str], ...), "action": (Answer, ...)}, []),
        (
            {"topic": (create_model("Topic", name=(str, ...)), ...)},
            ["the reply no longer has `topic.parts`"],
        ),
    ],
)
def test_an_edit_of_a_model_is_named(generate, fields, said):
    changed = create_model("Changed", __base__=Ticket, **fields)
    assert breaking(generate(Ticket), generate(changed)) == said

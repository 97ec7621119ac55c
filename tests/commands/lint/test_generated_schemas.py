"""Lint agrees with the openai SDK, and is silent on the schemas that it and pydantic generate."""

import datetime
import enum
import re
import uuid
from inspect import getsource
from typing import Literal, get_args, get_type_hints

import pytest
from openai import pydantic_function_tool
from openai.lib._pydantic import to_strict_json_schema
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from pydantic import BaseModel, Field

from promptreg.replies import providers
from promptreg.replies.apis.table import CHAT_FORMATS
from tests.support.lint import MODEL, SCHEMA, TOOLS
from tests.support.project import CASES

PARAMETERS = {
    "chat": completion_create_params.CompletionCreateParamsBase,
    "responses": response_create_params.ResponseCreateParamsBase,
}


class Mood(enum.Enum):
    GLAD = "glad"
    SAD = "sad"


class Line(BaseModel):
    sku: str = Field(pattern=r"^(?:[A-Z]{2})-\d+$", description="As printed.")
    count: int = Field(1, ge=1, le=99)
    parts: list["Line"] = []


class Card(BaseModel):
    kind: Literal["card"]
    expires: datetime.date


class Cash(BaseModel):
    kind: Literal["cash"]


class Order(BaseModel):
    """What the customer wants."""

    id: uuid.UUID
    at: datetime.datetime
    wait: datetime.timedelta | None = None
    mood: Mood = Field(description="How they sound.")
    earlier: Mood | None = None
    lines: list[Line] = Field(min_length=1)
    paid: Card | Cash
    grid: list[list[float]]


EXPECTED = {
    "mood": "glad",
    "earlier": None,
    "lines": [{"parts": [{"count": 2}]}],
    "paid": {"kind": "cash"},
}
PLAIN = [{"name": "order", "parameters": Order.model_json_schema()}]


@pytest.mark.parametrize(
    ("settings", "files"),
    [
        ("structured_output: strict", {SCHEMA: to_strict_json_schema(Order)}),
        ("structured_output: schema", {SCHEMA: Order.model_json_schema()}),
        ("api: responses", {TOOLS: [pydantic_function_tool(Order)]}),
        ("reasoning_effort: none", {TOOLS: [pydantic_function_tool(Order)]}),
        ("reasoning_effort: none", {TOOLS: PLAIN}),
        ("provider: anthropic", {TOOLS: PLAIN}),
        ("provider: gemini", {TOOLS: PLAIN}),
    ],
)
def test_a_generated_schema_gets_no_finding(lint, settings, files):
    cases = {CASES: {"input": "Two pens, please.", "expected": EXPECTED}}
    assert lint({MODEL: settings, **cases, **files})["lint"] == []


def leaves(hint):
    return [leaf for each in get_args(hint) for leaf in leaves(each)] or [hint]


def hints_at(api, path):
    hints = [PARAMETERS[api]]
    for name in path.split("."):
        fields = (get_type_hints(each) for each in hints if hasattr(each, "__total__"))
        hints = [leaf for each in fields if name in each for leaf in leaves(each[name])]
    return hints


@pytest.mark.parametrize("path", providers.OPENAI_CHOICES)
def test_a_settings_words_are_the_sdks(path):
    words = {each for api in PARAMETERS for each in hints_at(api, path) if isinstance(each, str)}
    assert words == {*providers.OPENAI_CHOICES[path]}


def test_the_ranges_are_the_sdks():
    source = getsource(PARAMETERS["chat"])
    for name, bounds in providers.OPENAI_RANGES.items():
        stated = re.search(rf"(?s)\n    {name}: .*?between (-?\d+)\S* and (\d+)", source)
        assert tuple(map(int, stated.groups())) == bounds
    assert f"Up to {providers.OPENAI_MOST_STOPS} sequences" in source


@pytest.mark.parametrize("api", PARAMETERS)
def test_the_other_apis_settings_are_those_that_the_sdk_lacks(api):
    for path, own in CHAT_FORMATS[api].foreign_settings.items():
        assert not hints_at(api, path)
        assert not own or hints_at(api, own)

"""What `init` learns from an application's runs, and how it adds that to a configuration."""

import json
import random
import re
import uuid
from datetime import datetime, timedelta
from types import SimpleNamespace

import pytest
import yaml

from promptreg.errors import UsageError
from promptreg.extensions.apps.answers import reply_in
from promptreg.extensions.apps.setup.config_text import with_entry
from promptreg.extensions.apps.setup.masks import masks_for
from promptreg.extensions.apps.setup.reply_path import reply_path
from promptreg.extensions.apps.setup.request_shape import request_for
from promptreg.replies.request import Request

ENTRY = {"call": "desk:answer", "mask": [r"id \d+"]}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Only a comment",
        "max_calls: 5  # few",
        "apps:\n",
        "apps:   # ours\n    # first\n    old: {run: bot}\nmax_calls: 5\n",
        "apps:\r\n  old:\r\n    run: bot  # CRLF\r\n",
        "apps: {old: {run: bot}}  # flow\n",
        "apps: {}\n",
        '{"max_calls": 5}',
    ],
)
def test_an_entry_is_only_inserted(text):
    new = with_entry(text, "desk", ENTRY, {"hosts": ["a.test"]})
    before = yaml.safe_load(text) or {}
    assert yaml.safe_load(new) == before | {"apps": {"desk": ENTRY, **(before.get("apps") or {})}}
    rest = iter(new)
    assert all(character in rest for character in text)


@pytest.mark.parametrize("text", ["apps: [a]", "- a", "apps: {", "max_calls: 5\n...\n"])
def test_a_text_that_it_cannot_add_to_is_refused(text):
    with pytest.raises(UsageError, match="Nothing was written"):
        with_entry(text, "desk", ENTRY)


def masks(one, other):
    first, second = ([Request("openai", "chat", {"text": each})] for each in (one, other))
    return masks_for(first, second, "Where is order 7?")


def moment(chance):
    return datetime(2020, 1, 1) + timedelta(seconds=chance.uniform(0, 10**8))


VARYING = (
    lambda chance: uuid.UUID(int=chance.getrandbits(128)),
    lambda chance: f"req-{chance.getrandbits(32):08x}",
    lambda chance: moment(chance).isoformat(),
    lambda chance: f"{moment(chance):%Y-%m-%d %H:%M:%S}",
    lambda chance: f"{moment(chance):%I:%M:%S %p}",
    lambda chance: moment(chance).timestamp(),
    lambda chance: chance.randrange(10**4, 10**5),
)
FRAMES = ("Loans last 21 days. The mark is {}. Be brief.", '{{"days": 21, "trace": "{}"}}')


@pytest.mark.parametrize("seed", range(60))
def test_masks_hide_a_third_run_and_no_edit(seed):
    chance = random.Random(seed)
    value, frame = chance.choice(VARYING), chance.choice(FRAMES)
    texts = [frame.format(value(chance)) for _ in range(3)]
    found = masks(*texts[:2])

    def hidden(text):
        for each in found:
            text = re.sub(each, "", text)
        return text

    assert hidden(texts[0]) == hidden(texts[1]) == hidden(texts[2])
    assert hidden(texts[0].replace("21", "12", 1)) != hidden(texts[0])


def test_the_time_of_day_is_masked_although_two_runs_share_it():
    text = f"We close at 25:00. It is now {datetime.now():%H:%M}."
    (mask,) = masks(text, text)
    assert re.findall(mask, "We close at 25:00.") == []
    assert re.search(mask, "It is now 9:05.")


def events(*values):
    return "".join(f"data: {json.dumps(each)}\n\n" for each in values)


@pytest.mark.parametrize(
    "body, path",
    [
        ("It is lost.", ""),
        ("data: It is\n\ndata:  lost.\n\n", ""),
        ('"It is lost."', "$"),
        ('{"log": [{"text": "Hi"}, {"text": "It is lost."}], "answer": "It is lost."}', "$.answer"),
        ('{"messages": [{"text": "Hi"}, {"text": "It is lost."}]}', "$.messages[-1].text"),
        ('{"the reply": "Bot: It is lost."}', '$["the reply"]'),
        ('{"token": "It is"}\n{"token": " lost."}\n', "$.token"),
        (
            events(*({"choices": [{"delta": {"content": e}}]} for e in ("It is", " lost."))),
            "$.choices[-1].delta.content",
        ),
        (
            events({"type": "tool", "data": "track"}, {"type": "text", "data": "It is lost."}),
            "$[?@.type=='text'].data",
        ),
        ('{"status": "lost"}', None),
    ],
)
def test_the_reply_is_where_the_models_text_is(body, path):
    assert reply_path(body, "It is lost.") == path
    assert path is None or reply_in(body, path).endswith("It is lost.")


TEXT, INPUT = {"type": "string"}, "{{input}}"
TURNS = {"type": "array", "items": {"$ref": "#/components/schemas/Turn"}}


def posted(required=(), **fields):
    schema = {"type": "object", "properties": fields, "required": list(required)}
    return {"post": {"requestBody": {"content": {"application/json": {"schema": schema}}}}}


@pytest.mark.parametrize(
    "operation, wanted",
    [
        (
            posted(["user_id", "k"], user_id=TEXT, k={"type": "integer"}, question=TEXT, tone=TEXT),
            {"json": {"user_id": "test", "k": 1, "question": INPUT}},
        ),
        (
            posted(message=TEXT, history={"anyOf": [{"type": "null"}, TURNS]}),
            {"json": {"message": INPUT, "history": "{{history}}"}},
        ),
        (
            posted(messages=TURNS),
            {"json": {"messages": ["{{history}}", {"role": "user", "content": INPUT}]}},
        ),
        (
            posted(input={"properties": {"topic": TEXT}, "required": ["topic"]}),
            {"json": {"input": {"topic": INPUT}}},
        ),
        (
            {"get": {"parameters": [{"in": "query", "name": "q", "schema": TEXT}]}},
            {"path": "/api/chat?q={{input}}", "method": "GET"},
        ),
    ],
)
@pytest.mark.parametrize("path", ["/chat", None])
def test_the_request_is_read_from_an_openapi_document(operation, wanted, path):
    document = {
        "paths": {"/login": posted(["name"], name=TEXT), "/api/chat": operation},
        "components": {"schemas": {"Turn": {"properties": {"role": TEXT, "content": TEXT}}}},
    }
    trial = SimpleNamespace(attempt=SimpleNamespace(ending=SimpleNamespace()))
    trial.attempt.ending.reply = json.dumps(document)
    assert request_for(path, lambda request: trial) == {"path": "/api/chat"} | wanted

"""A history may hold tool messages, and a message may be content parts."""

import json

import pytest

from tests.support.lint import MODEL, USER
from tests.support.project import CASES
from tests.support.server import Response

HISTORY = """\
id: a
checks: [{{not_contains: sorry}}]
history:
  - {{role: user, content: Where is it}}
  - role: assistant
    content: {content}
    tool_calls: [{{id: c1, type: function, function: {{name: track, arguments: '{{}}'}}}}]
  - {{role: tool, tool_call_id: c1, content: shipped}}
"""
PARTS = [{"type": "text", "text": "Where is my order?"}]


def sent(project, server, cases, files=None, api="chat"):
    project.set_up(server, cases).write_all({MODEL: {"api": api}, **(files or {})})
    text = {"type": "message", "content": [{"type": "output_text", "text": "Here."}]}
    server.answer = "Here." if api == "chat" else Response({"model": "m", "output": [text]})
    report = project.check()
    assert (report.code, report.findings) == (0, [])
    return server.calls[0].messages[1:]


@pytest.mark.parametrize("null", ["null", "~", "Null", "NULL", ""])
@pytest.mark.parametrize("api", ["chat", "responses"])
def test_null_is_no_content(project, server, null, api):
    messages = sent(project, server, HISTORY.format(content=null), api=api)
    assert len(messages) == 3 and "content" not in messages[1]


@pytest.mark.parametrize(("written", "text"), [('"null"', "null"), ("no", "no"), ("1.50", "1.50")])
def test_other_scalars_are_text(project, server, written, text):
    assert sent(project, server, HISTORY.format(content=written))[1]["content"] == text


@pytest.mark.parametrize("files", [{}, {USER: "Question: {{input}}"}])
def test_a_history_may_end_in_a_result(project, server, files):
    assert sent(project, server, HISTORY.format(content=""), files)[-1]["role"] == "tool"


def test_an_input_still_follows_a_result(project, server):
    cases = HISTORY.format(content="") + "input: Thanks\n"
    assert sent(project, server, cases, {USER: "Q: {{input}}"})[-1]["content"] == "Q: Thanks"


def one(**fields):
    return [{"id": "a", "checks": [{"not_contains": "sorry"}], **fields}]


@pytest.mark.parametrize(
    ("fields", "files"),
    [
        ({"input": PARTS}, {}),
        ({"vars": {"input": PARTS}}, {}),
        ({"vars": {"question": PARTS}}, {USER: "{{question}}\n"}),
        ({"input": "Hi", "history": [{"role": "user", "content": PARTS}]}, {}),
    ],
)
def test_parts_stay_a_list(project, server, fields, files):
    assert sent(project, server, one(**fields), files)[0]["content"] == PARTS


@pytest.mark.parametrize("data", [[{"type": "shirt", "size": "M"}], [{"type": "text"}], [], [1]])
def test_other_lists_are_json(project, server, data):
    assert sent(project, server, one(input=data))[0]["content"] == json.dumps(data)


def test_the_responses_api_has_its_own_names_for_parts(project, server):
    image = {"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}
    cases = one(input=[*PARTS, image], history=[{"role": "assistant", "content": PARTS}])
    earlier, asked = sent(project, server, cases, api="responses")
    assert earlier["content"] == [{"type": "output_text", "text": "Where is my order?"}]
    assert asked["content"] == [
        {"type": "input_text", "text": "Where is my order?"},
        {"type": "input_image", "image_url": "https://example.com/a.png", "detail": "auto"},
    ]


@pytest.mark.parametrize(
    "fields",
    [
        {"input": json.dumps(PARTS)},
        {"input": {"file": "files/parts.json"}},
        {"input": "Hi", "history": [{"role": "user", "content": {"file": "files/parts.json"}}]},
        {"input": "Hi", "then": [{"input": json.dumps(PARTS, indent=1)}]},
    ],
)
def test_parts_that_are_text_get_a_finding(project, server, fields):
    project.set_up(server, one(**fields)).write("tests/fixtures/files/parts.json", PARTS)
    assert [each[0] for each in project.json("lint").findings] == ["parts-as-text"]


def test_parts_inside_a_longer_message_are_data(project, server):
    (message,) = sent(project, server, one(input=PARTS), {USER: "Explain: {{input}}"})
    assert message["content"] == f"Explain: {json.dumps(PARTS)}"


def test_a_list_that_is_no_parts_is_refused_in_history(project, server):
    project.set_up(server, one(input="Hi", history=[{"role": "user", "content": [{"a": 1}]}]))
    assert [each[:2] for each in project.json("lint").findings] == [("wrong-type", CASES)]

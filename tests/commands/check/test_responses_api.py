"""Requests and replies in the Responses API's format."""

from tests.support.project import case
from tests.support.requests import SCHEMA, sent
from tests.support.server import Response
from tests.support.tables import row, table


def test_responses_api(project, server):
    server.answer = Response(
        {
            "output": [
                {"type": "reasoning"},
                {"type": "function_call", "name": "f", "arguments": "{}"},
            ]
        }
    )
    files = {
        "prompt/v1/model.yaml": "api: responses\nstructured_output: strict",
        "prompt/v1/schema.json": SCHEMA,
        "prompt/v1/tools.json": [{"type": "function", "function": {"name": "f"}}],
    }
    call = sent(project, server, files, input="x", checks=[{"tool_call": "f"}])
    assert call.path == "/v1/responses"
    assert project.check().case("a")["outcome"] == "pass"
    assert call.body == {
        "model": "bot",
        "store": False,
        "input": [{"role": "system", "content": "Be helpful.\n"}, {"role": "user", "content": "x"}],
        "text": {
            "format": {"type": "json_schema", "name": "reply", "schema": SCHEMA, "strict": True}
        },
        "tools": [{"type": "function", "name": "f"}],
    }


@table(
    row(
        "completed",
        part={"type": "output_text", "text": "a"},
        fields={"status": "completed"},
        reasons=[],
    ),
    row(
        "cut off",
        part={"type": "output_text", "text": "a"},
        fields={"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
        reasons=["cut off at the token limit"],
    ),
    row("refused", part={"type": "refusal", "refusal": "a"}, fields={}, reasons=["refused"]),
    row(
        "failed",
        part={"type": "output_text", "text": "a"},
        fields={"status": "failed"},
        reasons=['the reply ended for the reason "failed"'],
    ),
)
def test_responses_api_replies(project, server, part, fields, reasons):
    server.answer = Response({"output": [{"type": "message", "content": [part]}], **fields})
    project.set_up(server, [case("a", severity="low")]).write(
        "prompt/v1/model.yaml", "api: responses"
    )
    assert project.check().case("a")["reasons"] == reasons

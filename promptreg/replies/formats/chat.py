"""OpenAI's chat completions, which most other servers speak too."""

from promptreg.parsing.field_types import Json
from promptreg.replies.formats.api_format import ApiFormat
from promptreg.replies.formats.common import is_cut_off, read_tool_call, reply_format
from promptreg.replies.messages import Chat, Tool


def _write_request(chat: Chat) -> Json:
    body = {"model": chat.model, **chat.parameters, "messages": list(chat.messages)}
    if wanted := reply_format(chat):
        body["response_format"] = wanted
    if chat.tools:
        body["tools"] = list(map(_tool, chat.tools))
    return body


def _tool(tool: Tool) -> Json:
    function = tool.function
    return tool.written if function is None else {"type": "function", "function": function}


def _read_reply(payload: Json) -> Json:
    choice = payload["choices"][0]
    message = choice["message"]
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    return {
        "text": "" if content is None else content,
        "refusal": message.get("refusal") or "",
        "tool_calls": [
            read_tool_call(call["function"]) for call in message.get("tool_calls") or ()
        ],
        "cut_off": is_cut_off(choice.get("finish_reason")),
    }


FORMAT = ApiFormat(
    "/chat/completions",
    _write_request,
    _read_reply,
    {"max_output_tokens": "Use `max_completion_tokens`."},
)

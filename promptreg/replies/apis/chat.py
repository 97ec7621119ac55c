"""OpenAI's chat completions, which most other servers speak too."""

from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.replies.apis.api_format import ApiFormat
from promptreg.replies.apis.common import read_tool_call, reply_format
from promptreg.replies.apis.finish_reasons import read_finish_reason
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
    ending = read_finish_reason(choice.get("finish_reason"), choice)
    # Gemini sends no message when it blocks a reply, or when thinking used up the tokens.
    message = (choice.get("message") or {}) if ending else choice["message"]
    return {
        "text": _read_text(payload),
        "refusal": message.get("refusal") or ending.get("refusal", ""),
        "tool_calls": [
            read_tool_call(call["function"]) for call in message.get("tool_calls") or ()
        ],
        "cut_off": "cut_off" in ending,
    }


def _read_text(payload: Json) -> Any:
    content = (payload["choices"][0].get("message") or {}).get("content")
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return "" if content is None else content


FORMAT = ApiFormat(
    "/chat/completions",
    _write_request,
    _read_reply,
    {"max_output_tokens": "Use `max_completion_tokens`."},
    _read_text,
)

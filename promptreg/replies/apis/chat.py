"""OpenAI's chat completions, which most other servers speak too."""

from typing import Any

from promptreg.parsing.field_types import Json
from promptreg.replies.apis.api_format import ApiFormat, read_tool_call, reply_format
from promptreg.replies.apis.finish_reasons import ReadEnding, read_finish_reason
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


def read_reply(payload: Json, read_ending: ReadEnding = read_finish_reason) -> Json:
    """Returns the fields of a Reply. Raises NoReply if the way it ended makes it unusable."""
    choice = payload["choices"][0]
    ending = read_ending(choice.get("finish_reason"), choice)
    # Gemini sends no message when it blocks a reply, or when thinking used up the tokens.
    if not (ending or choice["message"]):
        raise LookupError
    said = read_message(choice.get("message") or {})
    return said | ending | {"refusal": said["refusal"] or ending.get("refusal", "")}


def read_message(message: Json) -> Json:
    """Returns the text, the refusal and the calls of the assistant's message."""
    functions = [_function(call) for call in message.get("tool_calls") or ()]
    if message.get("function_call"):
        functions.append(message["function_call"])
    return {
        "text": _text(message),
        "refusal": message.get("refusal") or "",
        "tool_calls": list(map(read_tool_call, functions)),
    }


def _function(call: Json) -> Any:
    if custom := call.get("custom"):
        return {"name": custom["name"], "arguments": custom["input"]}
    return call["function"]


def _text(message: Json) -> Any:
    content = message.get("content")
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part["type"] == "text")
    return "" if content is None else content


FORMAT = ApiFormat(
    "/chat/completions",
    _write_request,
    read_reply,
    {
        "max_output_tokens": "max_completion_tokens",
        "reasoning.effort": "reasoning_effort",
        "text.verbosity": "verbosity",
        **dict.fromkeys(("reasoning", "text", "truncation", "include", "max_tool_calls"), ""),
    },
    lambda payload: _text(payload["choices"][0].get("message") or {}),
)

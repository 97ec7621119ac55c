"""One scripted agent in each provider's own protocol. Like a provider, it makes up new ids."""

import json
import uuid

from tests.support.server import Response, chat

ARGUMENTS = {"order": 7}
VECTOR = [0.5, -0.25, 1.0]


def any_provider(call):
    """Calls `track`, and then says the status that it gave. It never streams."""
    assert not call.body.get("stream") and "stream" not in call.path
    sent = json.dumps(call.body)
    status = next((each for each in ("shipped", "lost") if each in sent), None)
    text = status and f"It is {status}."
    ending = call.path.replace(":", "/").rpartition("/")[2]
    return _ANSWERS[ending](text, uuid.uuid4().hex)


def _chat(text, new_id):
    function = {"name": "track", "arguments": json.dumps(ARGUMENTS)}
    calls = [{"id": f"call_{new_id}", "type": "function", "function": function}]
    return chat(text) if text else chat(None, "tool_calls", tool_calls=calls)


def _responses(text, new_id):
    part = {"type": "output_text", "text": text, "annotations": []}
    message = {"type": "message", "id": f"msg_{new_id}", "role": "assistant", "content": [part]}
    call = {
        "type": "function_call",
        "id": f"fc_{new_id}",
        "call_id": f"call_{new_id}",
        "name": "track",
        "arguments": json.dumps(ARGUMENTS),
    }
    usage = {
        "input_tokens": 10,
        "output_tokens": 5,
        "total_tokens": 15,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }
    output = [(message if text else call) | {"status": "completed"}]
    whole = {"id": f"resp_{new_id}", "model": "bot", "status": "completed", "usage": usage}
    return Response(whole | {"output": output})


def _messages(text, new_id):
    call = {"type": "tool_use", "id": f"toolu_{new_id}", "name": "track", "input": ARGUMENTS}
    return Response(
        {
            "id": f"msg_{new_id}",
            "type": "message",
            "role": "assistant",
            "model": "bot",
            "content": [{"type": "text", "text": text} if text else call],
            "stop_reason": "end_turn" if text else "tool_use",
            "usage": {"input_tokens": 10, "output_tokens": 5},
        }
    )


def _gemini(text, new_id):
    call = {"functionCall": {"name": "track", "args": ARGUMENTS}, "thoughtSignature": new_id}
    content = {"role": "model", "parts": [{"text": text} if text else call]}
    return Response(
        {
            "candidates": [{"content": content, "finishReason": "STOP"}],
            "usageMetadata": {"promptTokenCount": 10, "candidatesTokenCount": 5},
            "modelVersion": "bot",
            "responseId": new_id,
        }
    )


def _embeddings(text, new_id):
    data = [{"object": "embedding", "index": 0, "embedding": VECTOR}]
    return Response({"data": data, "model": "bot", "usage": {"prompt_tokens": 1}})


_ANSWERS = {
    "completions": _chat,
    "responses": _responses,
    "messages": _messages,
    "generateContent": _gemini,
    "embeddings": _embeddings,
}

"""Answers in the shapes that particular providers give them."""

from tests.support.server import Response, failure


def responses(*items, **fields):
    return Response({"model": "scripted", "status": "completed", "output": list(items), **fields})


def message(text, **fields):
    return {"type": "message", "content": [{"type": "output_text", "text": text}], **fields}


def choice(**fields):
    return Response({"choices": [fields]})


def inside_200(code, text="Something went wrong"):
    return failure(200, text, code=code)


def azure_block(fired="violence"):
    results = {"hate": {"filtered": False}, fired: {"filtered": True}}
    inner = {"code": "ResponsibleAIPolicyViolation", "content_filter_result": results}
    return failure(400, "The response was filtered.", code="content_filter", innererror=inner)


def openrouter_block(status=403):
    metadata = {"reasons": ["violence"], "flagged_input": "harm"}
    return failure(status, "The model requires moderation.", code=403, metadata=metadata)


def gemini_error(status, name, text, **entry):
    error = {"code": status, "status": name, "message": text, "details": [{"@type": "x"}, entry]}
    return Response({"error": error}, status)


def gemini_wait(delay):
    return gemini_error(429, "RESOURCE_EXHAUSTED", "You exceeded your quota.", retryDelay=delay)


def in_a_list(response):
    """As Gemini's imitation of OpenAI's API sends an error."""
    return Response([response.body], response.status)


def anthropic_error(status, kind, text, headers=None):
    error = {"type": "error", "error": {"type": kind, "message": text}}
    return Response(error, status, headers or {})


GEMINI_BAD_KEY = gemini_error(400, "INVALID_ARGUMENT", "No good.", reason="API_KEY_INVALID")
ANTHROPIC_NO_CREDIT = anthropic_error(
    400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."
)

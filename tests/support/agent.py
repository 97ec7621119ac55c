"""A scripted model that calls tools, and a prompt that offers them."""

import json
import re
import uuid

from tests.support.judge import verdict
from tests.support.lint import TOOLS
from tests.support.server import chat

ORDER = {"type": "object", "properties": {"order": {"type": "integer"}}, "required": ["order"]}
OFFERED = [{"name": name, "parameters": ORDER} for name in ("track", "refund")]
RESULTS = [
    {"name": "track", "arguments": {"order": 7}, "result": {"status": "shipped"}},
    {"name": "track", "result": {"error": "no such order"}},
]


def calling(*calls):
    """Each is a name and its arguments. The ids are random, as a provider's are."""
    written = [
        {
            "id": uuid.uuid4().hex,
            "type": "function",
            "function": {
                "name": name,
                "arguments": each if type(each) is str else json.dumps(each),
            },
        }
        for name, each in calls
    ]
    return chat(None, "tool_calls", tool_calls=written)


def agent(call):
    """Tracks the order that it is asked about, and repeats the result.

    With REFUND in the system prompt it then refunds the order, and with VAGUE it keeps the result
    of order 8 to itself.
    """
    if call.is_judge:
        return verdict(score=5)
    asked = max(n for n, message in enumerate(call.messages) if message["role"] == "user")
    orders = [int(each) for each in re.findall("[0-9]+", str(call.messages[asked]["content"]))]
    results = [each["content"] for each in call.messages[asked:] if each["role"] == "tool"]
    if not orders:
        return "Which order?"
    if not results:
        return calling(*(("track", {"order": each}) for each in orders))
    if "REFUND" in call.system and len(results) == 1:
        return calling(("refund", {"order": orders[0]}))
    return "Who knows." if "VAGUE" in call.system and 8 in orders else f"I see {results[0]}."


def where(**fields):
    written = {"id": "where", "input": "Where is order 7?", "tool_results": RESULTS}
    return written | {"checks": [{"contains": "shipped"}]} | fields


def and_eight(*checks):
    return [{"input": "And order 8?", "checks": list(checks or [{"contains": "no such order"}])}]


def helpdesk(project, server, *cases, **config):
    server.answer = agent
    project.set_up(server, list(cases) or [where()], **config)
    project.write(TOOLS, OFFERED)
    return project

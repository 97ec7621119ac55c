import json

from openai import OpenAI

from helpdesk.orders import TRACK, track

SYSTEM = (
    "You are the help desk of a shop. Call track to find an order. "
    "Then tell the customer its status in one sentence."
)
# So small a model calls a tool only after it has seen that done.
EXAMPLE = [
    {"role": "user", "content": "Where is order 1?"},
    {
        "role": "assistant",
        "tool_calls": [
            {
                "id": "call_1",
                "type": "function",
                "function": {"name": "track", "arguments": '{"order": 1}'},
            }
        ],
    },
    {"role": "tool", "tool_call_id": "call_1", "content": "Order 1 was delivered."},
    {"role": "assistant", "content": "Your order 1 was delivered."},
]
MAX_STEPS = 4
MAX_CHARACTERS = 160

client = OpenAI()


def answer(input: str) -> str:
    messages = [{"role": "system", "content": SYSTEM}, *EXAMPLE, {"role": "user", "content": input}]
    for _ in range(MAX_STEPS):
        completion = client.chat.completions.create(
            model="smollm2-360M",
            messages=messages,
            tools=[{"type": "function", "function": TRACK}],
            temperature=0,
            max_tokens=80,
        )
        message = completion.choices[0].message
        if not message.tool_calls:
            return message.content.strip()[:MAX_CHARACTERS]
        messages.append(message)
        for call in message.tool_calls:
            result = track(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return "Sorry, please write to our staff."

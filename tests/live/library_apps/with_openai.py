import json

from openai import AsyncOpenAI, OpenAI
from orders import PARAMETERS, track

client, async_client = OpenAI(), AsyncOpenAI()
FUNCTION = {"name": "track", "parameters": PARAMETERS}


def _chat(input, ask, track=track):
    messages = [{"role": "user", "content": input}]
    tools = [{"type": "function", "function": FUNCTION}]
    while (message := ask(model="bot", messages=messages, tools=tools)).tool_calls:
        messages.append(message)
        for call in message.tool_calls:
            result = track(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    return message.content


def chat(input):
    return _chat(input, lambda **body: client.chat.completions.create(**body).choices[0].message)


def chat_streamed(input):
    def ask(**body):
        with client.chat.completions.stream(**body) as stream:
            return stream.get_final_completion().choices[0].message

    return _chat(input, ask)


async def responses(input):
    body = {"model": "bot", "tools": [{"type": "function", **FUNCTION}]}
    first = await async_client.responses.create(input=input, **body)
    (call,) = first.output
    result = track(**json.loads(call.arguments))
    output = {"type": "function_call_output", "call_id": call.call_id, "output": result}
    async with async_client.responses.stream(
        input=[output], previous_response_id=first.id, **body
    ) as stream:
        return (await stream.get_final_response()).output_text


def embeds_first(input):
    assert client.embeddings.create(model="bot", input=input).data[0].embedding == [0.5, -0.25, 1]
    return chat(input)

from anthropic import Anthropic
from orders import PARAMETERS, track

client = Anthropic()


def _loop(input, ask):
    messages = [{"role": "user", "content": input}]
    tools = [{"name": "track", "input_schema": PARAMETERS}]
    body = {"model": "bot", "max_tokens": 100, "system": "Be brief.", "tools": tools}
    while (reply := ask(messages=messages, **body)).stop_reason == "tool_use":
        (call,) = reply.content
        result = {"type": "tool_result", "tool_use_id": call.id, "content": track(**call.input)}
        messages.append({"role": "assistant", "content": reply.content})
        messages.append({"role": "user", "content": [result]})
    return reply.content[0].text


def plain(input):
    return _loop(input, client.messages.create)


def streamed(input):
    def ask(**body):
        with client.messages.stream(**body) as stream:
            return stream.get_final_message()

    return _loop(input, ask)

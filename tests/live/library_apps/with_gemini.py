from google import genai
from orders import track

client = genai.Client()
BODY = {"model": "bot", "config": {"tools": [track], "system_instruction": "Be brief."}}


def plain(input):
    return client.models.generate_content(contents=input, **BODY).text


def streamed(input):
    for chunk in client.models.generate_content_stream(contents=input, **BODY):
        yield chunk.text

import json
from datetime import datetime

from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from openai import AsyncOpenAI
from pydantic import BaseModel

app, client = FastAPI(), AsyncOpenAI()


class Turn(BaseModel):
    role: str
    content: str


class Question(BaseModel):
    customer_id: str
    message: str
    history: list[Turn] = []


async def events(question):
    system = f"Items can be returned within 30 days.\nThe time is {datetime.now():%H:%M:%S}."
    messages = [
        {"role": "system", "content": system},
        *(each.model_dump() for each in question.history),
        {"role": "user", "content": question.message},
    ]
    yield f"data: {json.dumps({'type': 'status', 'text': 'Thinking'})}\n\n"
    stream = await client.chat.completions.create(model="bot", messages=messages, stream=True)
    async for chunk in stream:
        if chunk.choices and (text := chunk.choices[0].delta.content):
            yield f"data: {json.dumps({'type': 'token', 'text': text})}\n\n"


@app.post("/chat")
def chat(question: Question):
    return StreamingResponse(events(question), media_type="text/event-stream")

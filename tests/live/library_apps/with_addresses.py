"""Clients with their addresses in the code, and tools that use the web."""

import asyncio
import os

import aiohttp
import requests
from openai import AzureOpenAI, OpenAI
from with_openai import _chat

ORDERS = "https://orders.test/v2/orders"


def _with(client, input, **more):
    return _chat(
        input, lambda **body: client.chat.completions.create(**body).choices[0].message, **more
    )


def azure(input):
    key = os.environ["MODEL_KEY"]
    client = AzureOpenAI(azure_endpoint="https://model.test", api_version="2024-10-21", api_key=key)
    return _with(client, input)


def _fixed():
    return OpenAI(base_url="https://model.test/api/v1", api_key=os.environ["MODEL_KEY"])


def fixed(input):
    return _with(_fixed(), input)


def on_requests(input):
    def track(order):
        return requests.get(ORDERS, {"order": order, "key": os.environ["ORDERS_KEY"]}).text

    return _with(_fixed(), input, track=track)


def on_aiohttp(input):
    async def track(order):
        headers = {"authorization": f"Bearer {os.environ['ORDERS_KEY']}"}
        async with aiohttp.ClientSession(headers=headers) as session:
            return await (await session.get(f"{ORDERS}/{order}")).text()

    return _with(_fixed(), input, track=lambda order: asyncio.run(track(order)))


def impatient(input):
    def ask(**body):
        with client.chat.completions.stream(**body) as stream:
            return stream.get_final_completion().choices[0].message

    client = OpenAI(timeout=1)
    return _chat(input, ask)

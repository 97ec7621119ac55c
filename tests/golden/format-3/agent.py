"""An agent on the standard library, whose requests have each part that goes into a key."""

import datetime
import json
import os
from urllib.request import Request, urlopen


def send(url, body=None, **headers):
    data = None if body is None else json.dumps(body).encode()
    with urlopen(Request(url, data, {"content-type": "application/json", **headers})) as answer:
        return answer.read()


def answer(question):
    token = f"Bearer {os.environ['ORDERS_TOKEN']}"
    order = send("https://orders.test/orders/7?fields=all", authorization=token).decode()
    send("https://orders.test/notes", {"asked": question}, authorization=token)
    system = f"Today is {datetime.date.today()}. You run in {os.getcwd()}. The order: {order}"
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    body = {"model": "bot", "messages": messages}
    reply = send("https://model.test/v1/chat/completions?tier=2", body, route="strong")
    return json.loads(reply)["choices"][0]["message"]["content"]

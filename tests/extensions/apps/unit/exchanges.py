"""Plays one request through an Exchange, with the scripted provider's answer."""

import json
from types import SimpleNamespace

from promptreg.extensions.apps.protocols.exchange import Exchange
from promptreg.extensions.apps.protocols.stand_ins import StandIns
from promptreg.replies.replies import Stores
from promptreg.replies.secrets import Secrets
from tests.support.upstreams import any_provider

QUESTION = "Where is order 7?"
USER = {"role": "user", "content": QUESTION}
CHAT, RESPONSES, MESSAGES = "/v1/chat/completions", "/v1/responses", "/v1/messages"
GEMINI = "/v1beta/models/bot:generateContent"
BODIES = {
    CHAT: {"model": "bot", "messages": [USER]},
    RESPONSES: {"model": "bot", "input": QUESTION},
    MESSAGES: {"model": "bot", "max_tokens": 50, "messages": [USER]},
    GEMINI: {"contents": [{"role": "user", "parts": [{"text": QUESTION}]}]},
}


def exchange(masks=(), sample=0, checkout="/srv/shop", stated="", is_fixed=lambda found: False):
    return Exchange({}, masks, sample, Secrets({}), StandIns(checkout, stated, is_fixed), Stores())


def read(path, body, within=None, headers=None):
    return (within or exchange()).read("POST", path, headers or {}, json.dumps(body).encode())


def key(path, body, **options):
    return read(path, body, exchange(**options)).request.key


def reply_to(asked, payload=None):
    relay = asked.request.relay
    payload = payload or any_provider(SimpleNamespace(path=relay.path, body=relay.body)).body
    return relay.read_reply(payload, asked.request.key)

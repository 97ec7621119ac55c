"""What of a request's address, headers and credentials counts, and what an answer keeps."""

import gzip
import json
import random
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from promptreg.extensions.apps.app import AppDeclaration
from promptreg.extensions.apps.network import fetches
from promptreg.extensions.apps.network.credentials import DUMMY_KEY, Credentials, Hider, key_for
from promptreg.extensions.apps.network.doors import Incoming
from promptreg.extensions.apps.network.onward import Onward
from promptreg.replies.live.access import Access
from promptreg.replies.secrets import Secrets
from tests.extensions.apps.unit.exchanges import BODIES, CHAT, GEMINI, MESSAGES, exchange

FORM = {"content-type": "application/x-www-form-urlencoded"}
TOKEN = "tk9F2mQ7xW4zB1"
VERTEX = "https://eu-aiplatform.googleapis.com/v1/projects/p/locations/eu/publishers"


def fetch(path="/", headers=None, body="", key="", stated=""):
    credentials = Credentials(Secrets({}), {"SEARCH_KEY": "dummy"}, {"SEARCH_KEY": key}, stated)
    body = body.encode() if isinstance(body, str) else body
    incoming = Incoming("POST", path, headers or {}, body, "https://tool.test")
    return fetches.read(incoming, incoming.origin, credentials, dict)


def places(key):
    in_url = quote(key, safe="")
    yield from ({"path": each} for each in (f"/bot{in_url}/a", f"/?key={in_url}", f"/?k={in_url}"))
    yield from ({"headers": {name: f"a={key}"}} for name in ("authorization", "cookie", "x-odd"))
    yield {"body": json.dumps({"a": [{"b": key}]})}
    yield {"body": f"token={in_url}", "headers": FORM}
    yield {"body": f"<login>{key}</login>"}


@pytest.mark.parametrize("seed", range(10))
def test_a_real_key_anywhere_counts_as_the_value_from_env(seed):
    key = "k7" + "".join(random.Random(seed).choices("abcXYZ0189+/=-_", k=24))
    for real, dummy in zip(places(key), places("dummy"), strict=True):
        asked = fetch(**real, key=key)
        assert asked.key == fetch(**dummy).key and key not in str(asked.body), real


@pytest.mark.parametrize(
    ("shape", "counts"),
    [
        (lambda value: {"path": f"/?api_key={value}"}, False),
        (lambda value: {"path": f"/?signature={value.encode().hex() * 2}"}, False),
        (lambda value: {"body": json.dumps({"clientSecret": value})}, False),
        (lambda value: {"headers": {"x-subscription-token": value}}, False),
        (lambda value: {"headers": {"idempotency-key": value, "x-request-id": value}}, False),
        (lambda value: {"path": f"/?key={value}"}, True),
        (lambda value: {"path": f"/?pageToken={value}"}, True),
        (lambda value: {"path": f"/?appid={value}"}, True),
        (lambda value: {"body": json.dumps({"signature": value})}, True),
        (lambda value: {"headers": {"x-session-id": value}}, True),
        (lambda value: {"headers": {"accept": f"text/{value}"}}, True),
        (
            lambda value: {"headers": {"authorization": f"Bearer {value}"}, "stated": f'"{value}"'},
            True,
        ),
    ],
)
def test_what_may_pick_the_answer_counts_and_a_credential_does_not(shape, counts):
    assert (fetch(**shape(TOKEN)).key != fetch(**shape(TOKEN[::-1])).key) == counts


def test_the_boundary_of_a_form_does_not_count():
    keys = {
        fetch(
            headers={"content-type": f"multipart/form-data; boundary={e}"}, body=f"--{e}\r\nx"
        ).key
        for e in ("one1", "two2")
    }
    assert len(keys) == 1


def stored(body, path="/", headers=()):
    hider = Hider("key", [], Secrets({}), path)
    return fetches.to_reply(fetch(path), 200, headers, body, hider)


@pytest.mark.parametrize(
    ("path", "body", "headers"),
    [
        ("/", f'{{"refresh_token": "{TOKEN}", "again": "{TOKEN}"}}', ()),
        ("/v1/login", f'{{"token":"{TOKEN}"}}', ()),
        ("/", f"access_token={TOKEN}&scope=all", ()),
        ("/", f"<SecretAccessKey>{TOKEN}</SecretAccessKey>", ()),
        ("/issueToken", TOKEN * 2, ()),
        ("/", f"eyJhbGciOiJIUzI1.eyJzdWIi.{TOKEN}", ()),
        ("/", "", [("location", f"/next?token={TOKEN}")]),
        ("/", "", [("set-cookie", f"id={TOKEN}; Path=/")]),
        ("/", "", [("mcp-session-id", TOKEN)]),
    ],
)
def test_a_credential_in_an_answer_gets_a_stand_in_that_does_not_depend_on_it(path, body, headers):
    reply = stored(body.encode(), path, headers)
    other = [(name, value.replace(TOKEN, TOKEN[::-1])) for name, value in headers]
    assert TOKEN not in str(reply) and "promptreg-" in str(reply)
    assert reply == stored(body.replace(TOKEN, TOKEN[::-1]).encode(), path, other)


@pytest.mark.parametrize(
    "body",
    [
        b'{"token": "0x5aAeb6053F3E94C9", "signature": "f(x,y)->int", "password": "8 or more"}',
        b"api_key = os.environ['KEY']",
        "Grüße\r\n".encode(),
        random.Random(1).randbytes(2000),
    ],
)
def test_any_other_answer_comes_back_as_it_was(body):
    assert fetches.to_response(stored(body)).body == body


def model_call(url, body, headers=None):
    access = Access(SimpleNamespace(), "")
    vars(access)["_untracked_env_files"] = {}
    onward = Onward(AppDeclaration(None), access, Credentials(Secrets({}), {}, {}, ""))
    origin = "/".join(url.split("/")[:3])
    incoming = Incoming(
        "POST", url[len(origin) :], headers or {}, json.dumps(body).encode(), origin
    )
    if not onward.is_model_call(incoming):
        return None
    return exchange().read(*incoming[:4], lambda *a: onward.addressed(incoming, dict, *a)).request


@pytest.mark.parametrize(
    ("url", "like", "model"),
    [
        ("https://a.openai.azure.com/openai/deployments/d/chat/completions?v=1", CHAT, "d"),
        (f"{VERTEX}/google/models/g:streamGenerateContent?alt=sse", GEMINI, "g"),
        (f"{VERTEX}/anthropic/models/c@1:streamRawPredict", MESSAGES, "c@1"),
    ],
)
def test_a_model_is_known_under_azures_and_vertexs_paths_in_any_account(url, like, model):
    body = {name: value for name, value in BODIES[like].items() if name != "model"}
    request = model_call(url, body)
    assert (request.is_step, request.body["model"]) == (True, model)
    assert url.startswith(request.endpoint) and "stream" not in request.relay.path
    assert request.key == model_call(url.replace("//a.", "//b.").replace("/p/", "/q/"), body).key


def test_a_service_with_a_models_path_is_no_model():
    assert model_call("https://sms.test/v1/messages", {"to": "Ann", "text": "Hi"}) is None


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
        ("https://a.openai.azure.com/openai/deployments/d", "AZURE_OPENAI_API_KEY"),
        ("https://gateway.test/v1", ""),
        ("http://api.groq.com/openai/v1", ""),
    ],
)
def test_the_dummy_becomes_only_the_key_of_that_host(monkeypatch, url, key):
    names = ("GROQ_API_KEY", "AZURE_OPENAI_API_KEY", "OPENAI_API_KEY")
    for name in names:
        monkeypatch.setenv(name, name)
    headers = {"authorization": f"Bearer {DUMMY_KEY}"}
    passed = model_call(f"{url}/chat/completions", BODIES[CHAT], headers).relay.passed
    assert passed.key == key == key_for(url, {name: name for name in names})
    assert "authorization" not in dict(passed.headers)


def test_how_a_credential_is_sent_counts():
    headers = [
        {},
        *(
            {"authorization": e}
            for e in (f"Bearer {TOKEN}", f"Token {TOKEN}", TOKEN, "Bearer None")
        ),
        *({"x-api-key": each} for each in (TOKEN, "undefined")),
        {"x-auth": TOKEN},
        {"cookie": f"a={TOKEN}"},
    ]
    asked = [fetch(headers=each, key=TOKEN) for each in headers]
    asked += (fetch(f"/?api_key={each}", key=TOKEN) for each in (TOKEN, "None"))
    assert len({each.key for each in asked}) == len(asked)
    assert TOKEN not in str([each.keyed for each in asked])
    assert fetch(headers={"cookie": "seen=1", "idempotency-key": "a"}).key == fetch().key


def test_with_no_env_a_clone_that_lacks_the_key_asks_the_same():
    credentials = Credentials(Secrets({}), {}, {}, "")
    real, lacking = ({"authorization": f"Bearer {each}"} for each in (TOKEN, None))
    assert credentials.schemes(real) == credentials.schemes(lacking)


def test_what_a_server_reads_differently_counts():
    assert fetch("/files/a%2Fb").key != fetch("/files/a/b").key
    kinds = ("application/json", "Application/JSON; charset=utf-8", "text/plain")
    plain, spelt, other = (fetch(headers={"content-type": e}, body="{}").key for e in kinds)
    assert plain == spelt != other


def test_a_packed_body_counts_as_what_it_holds():
    def packed(key, time):
        body = gzip.compress(json.dumps({"key": key}).encode(), mtime=time)
        return fetch(headers={"content-encoding": "gzip"}, body=body, key=TOKEN).key

    assert packed(TOKEN, 1) == packed("dummy", 2) != packed("other", 2)


def test_in_a_stream_only_the_answer_gets_the_id_of_the_call():
    other = b'data: {"id": 1, "method": "ping"}\r\n\r\n'
    reply = stored(other + b'event: message\r\ndata: {"id":1,"result":{"id":1}}\r\n\r\n')
    answer = b'event: message\r\ndata: {"id": 7, "result": {"id": 1}}\r\n\r\n'
    assert fetches.to_response(reply, 7).body == other + answer


@pytest.mark.parametrize(("stated", "is_kept"), [("", False), (json.dumps([TOKEN]), True)])
def test_a_key_in_the_query_is_hidden_in_an_answer_unless_the_case_states_it(stated, is_kept):
    asked = fetch(f"/find?key={TOKEN}", stated=stated)
    body = json.dumps({"next": f"/find?page=2&key={TOKEN}"}).encode()
    reply = fetches.to_reply(asked, 200, [], body, Hider(asked.key, asked.sent, asked.secrets))
    assert (TOKEN in reply.text) is is_kept

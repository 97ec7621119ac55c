"""Request keys are permanent. A changed key orphans users' recordings and caches."""

import json

import pytest

from tests.support.project import CASES, RECORDINGS, SYSTEM
from tests.support.server import Response

MODEL = "prompt/model.yaml"
USER = "prompt/v1/user.md"
CHAT = {"model": "bot", "provider": "openai"}
RESPONSES = CHAT | {"api": "responses"}
JUDGE = {"model": "judge", "provider": "openai"}
# Out of alphabetical order, which the key keeps for `properties` alone.
OBJECT = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "answer": {"type": "integer"}},
    "required": ["reason", "answer"],
    "additionalProperties": False,
}
SCHEMA = {"prompt/v1/schema.json": OBJECT}
FUNCTION = {"name": "find", "description": "Finds an order.", "parameters": OBJECT}
TOOLS = {"prompt/v1/tools.json": [{"type": "function", "function": FUNCTION}]}
CALL = {"id": "1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
HISTORY = [
    {"role": "user", "content": "Where is my order?"},
    {"role": "assistant", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "Sent."},
    {"role": "assistant", "content": "On its way."},
]


def one_case(**fields):
    return {CASES: [{"id": "one", "input": "Hello", "checks": [{"contains": "fine"}], **fields}]}


def judged(check, judge=JUDGE, **fields):
    return {"promptreg.yaml": {"judge": judge}, **one_case(checks=[check], **fields)}


PLAIN = {MODEL: CHAT, SYSTEM: "Answer in JSON.\n", **one_case()}

# The files that differ from PLAIN.
REQUESTS = {
    "chat": {},
    "another provider": {MODEL: CHAT | {"provider": "groq"}},
    "base_url": {MODEL: {"model": "bot", "base_url": "http://127.0.0.1:8089/v1/"}},
    "parameters": {MODEL: CHAT | {"temperature": 0.0, "top_p": 0.95, "extra": {"top_k": 40}}},
    "unicode": one_case(input="Gr\u00fc\u00df e\u0301 \U0001f600"),
    "byte-order mark and CRLF": {SYSTEM: "\ufeffOne.\r\nTwo.\r\n"},
    "variables": {USER: "{{input}} {{items}}\n", **one_case(vars={"items": [1, {"b": "\u00e9"}]})},
    "jinja": {MODEL: CHAT | {"template": "jinja"}, USER: "{{ input | upper }}\n"},
    "history": one_case(history=HISTORY),
    "tools": TOOLS,
    "json mode": {MODEL: CHAT | {"structured_output": "json"}},
    "schema not sent": SCHEMA,
    "schema": {MODEL: CHAT | {"structured_output": "schema"}, **SCHEMA},
    "strict schema": {MODEL: CHAT | {"structured_output": "strict"}, **SCHEMA},
    "responses": {MODEL: RESPONSES},
    "responses history": {MODEL: RESPONSES, **one_case(history=HISTORY)},
    "responses tools": {MODEL: RESPONSES, **TOOLS},
    "responses schema": {MODEL: RESPONSES | {"structured_output": "strict"}, **SCHEMA},
}
REQUEST_KEYS = {
    "chat": "7905b98cb3ab6c7f756d8e50c0b5c8f43ff52e85a9f07bc7145194db9503d8b3",
    "another provider": "d8b8cb32b6680a3e998a2154d6521a6a0efc317c3668c9cb4c11172ef2c1c3f6",
    "base_url": "5c93bf753797c1524fd06d49b0b071bbfd75fca629f15b4b64a50b1728370f2a",
    "parameters": "f609b901d73597b24f3bc40b9580cbd51c9d0162859c4b44126411090091007e",
    "unicode": "20d4daa11a2e0e8875cf17ab19fc4d634386436852f2fa746e9b3cdf72db0ba7",
    "byte-order mark and CRLF": "e51100f8b0a8349ff1d449b706c324edccff2581ea48a1cab2c52268a9371ee2",
    "variables": "88ee8d9d1fef3314c361d155af3416b0935cf96173a073ae16c7c88381c96dc7",
    "jinja": "04c0a1e6fabca9910bf3a30e45d7a92fc63d42afd84fe516205e354f222e3629",
    "history": "09630c8419498210bc46da59e3d6b41766b9a7e30c3afafc32c5d72d12794cfb",
    "tools": "3bb12fa0b80cd03406ecf4f07f52c1ce599f9641bf467c09f93700db5e2ffbdb",
    "json mode": "9cb70cab39bccbc539e88bf1b152c025ed301eb18210d4c71179be3b36985d61",
    "schema not sent": "7905b98cb3ab6c7f756d8e50c0b5c8f43ff52e85a9f07bc7145194db9503d8b3",
    "schema": "7d68bdf6fdf56b76ee4a354de285285fdff7e66190c9521d7f13b178db32ab50",
    "strict schema": "27d9a66af918204655a240f52e7e25b8ecacdf2ac52a3cb5672381abfceb241b",
    "responses": "5a65886fff44ea8117c7d03334615824d5b09fe9058365284bac45a19c494833",
    "responses history": "b6755f2d166c2d867d101423046cd795d5cd58db58b25405a483f7c0ec6a70cb",
    "responses tools": "74028a37a15615a85856a3bb52f7e8d521093af697826f58c80c1875dcd194e1",
    "responses schema": "f3b77861a7d7c626251f82a49a70ebf3cefa27f9e18b17f84cbd5f3521a728c1",
}

# The role of the recorded lines to read, and the files that differ from PLAIN.
RECORDED = {
    "samples": ("model", one_case(samples=3)),
    "seed with samples": ("model", {MODEL: CHAT | {"seed": 7}, **one_case(samples=3)}),
    "rubric": ("judge", judged({"rubric": "Is kind"})),
    "refuses": ("judge", judged({"refuses": False})),
    "safety": ("judge", judged({"safety": {"expect": "ALLOW", "safe": "Rest.", "unsafe": "Run."}})),
    "judge with history": ("judge", judged({"rubric": "Is kind"}, history=HISTORY)),
    "judge with settings": (
        "judge",
        judged(
            {"rubric": "Is kind"}, JUDGE | {"structured_output": "strict", "prompt": "Be hard."}
        ),
    ),
    "embeddings": (
        "embedding",
        {
            "promptreg.yaml": {"embeddings": {"model": "embedder", "provider": "openai"}},
            **one_case(checks=[{"similar": "All is well."}]),
        },
    ),
}
RECORDED_KEYS = {
    "samples": [
        "7905b98cb3ab6c7f756d8e50c0b5c8f43ff52e85a9f07bc7145194db9503d8b3",
        "428c5aec6e4c9c1f20c6573b767c324d5cad4a794e8a65f6ae1a2e7e71c3827b",
        "499e0667800aa994d18056ad7de39031060215e4eafbe02d953a0446e88e5e2b",
    ],
    "seed with samples": [
        "a2d433c5851e3e1c2af2b79124e406ac89f9e5d4b44bf12a38f6c27f92c16157",
        "d7b962a4f11eb9e1695c600395c7f8062c18e50abed5816e6e068cd38ec9e0c0",
        "f2884c578c96e178408ce3a4766c8cd4ec9ce11cbe8ca0098109eb8d26b5a900",
    ],
    "rubric": ["c15c310053577c6ffd426bb4f604bfc518c66026f7ddfa65a675a2d02e3cdebe"],
    "refuses": ["6bb90794b68dfaf7e603b375785962a42d97d3067680d5d041f27311901c75af"],
    "safety": ["ba4e08dd0acbff1dca7c0527654edc7bbdee8ad4e3322dd535b8b63b1a9ff4f1"],
    "judge with history": ["c02bb0f15386052748fc9cdc64b46349dbd1a6217042981d23088b614308f4aa"],
    "judge with settings": ["5dfce98b5c524187c2b9fff5fce28c07a4ad59fd04c7dd7bde46a3c2f643c705"],
    "embeddings": [
        "09f8a8a018de2258d8520a46f733b9e651a33133b4b95f92fe4fae71332664a8",
        "934740f5f7a81844f1a37011a3170532e8a5ee0463265bcd65bab2b907df7116",
    ],
}


def answer(call):
    if call.path.endswith("/embeddings"):
        return Response({"data": [{"embedding": [0, 1]}]})
    if not call.is_judge:
        return "Fine."
    verdict = {"score": 5} if "BEGIN RUBRIC" in call.user else {"decision": "answered"}
    return json.dumps({"reason": "Scripted.", **verdict})


@pytest.mark.parametrize("name", REQUESTS)
def test_the_key_that_show_prints(project, name):
    project.write_all(PLAIN | REQUESTS[name])
    assert project.json("show", "one").case("one")["key"] == REQUEST_KEYS[name]


@pytest.mark.parametrize("name", RECORDED)
def test_the_keys_that_record_writes(project, server, monkeypatch, name):
    # The key holds the provider's name, so the server's changing port stays out of it.
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.answer = answer
    role, files = RECORDED[name]
    project.write_all(PLAIN | files)
    assert project.run("record").code == 0
    _header, *lines = map(json.loads, filter(None, project.read(RECORDINGS).splitlines()))
    keys = [line["key"] for line in lines if line["role"] == role]
    assert keys == [f"sha256:{key}" for key in RECORDED_KEYS[name]]


def test_a_verdict_from_before_the_judge_saw_tool_calls_keeps_its_key(project, server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.answer = answer
    project.write_all(PLAIN | RECORDED["judge with history"][1])
    project.run("record")
    released = "c426c267be49f25a84c579692420e541843450fbbcb9a34ff2f19cfa146c06bd"
    recorded = project.read(RECORDINGS).replace(*RECORDED_KEYS["judge with history"], released)
    project.write(RECORDINGS, recorded)
    clone = project.save().clone("clone")
    server.take()
    assert clone.check("--offline").code == clone.run("record").code == 0
    assert released in clone.read(RECORDINGS) and not server.calls

"""Settings, tools, schemas and files that a provider refuses, and their near misses."""

import struct
from datetime import date, timedelta
from types import SimpleNamespace

import pytest

from promptreg.lint import model_rules
from promptreg.lint.attachment_rules import image_size
from promptreg.parsing.attachment import Attachment
from promptreg.replies import providers
from tests.commands.lint.test_strict_schemas import STRICT, TEXT, closed
from tests.support.attachments import pdf, png
from tests.support.lint import CONFIG, MODEL, SCHEMA, TOOLS
from tests.support.project import CASES, case

RESPONSES = "api: responses"
CLAUDE = "{provider: anthropic, model: claude-sonnet-5}"
GEMINI = "{provider: gemini, model: gemini-4-flash}"
OWN_SERVER = "base_url: http://127.0.0.1:1"
OBJECT = {"type": "object"}
OPTIONAL = OBJECT | {"properties": {"a": TEXT}}
FIND = {"type": "function", "function": {"name": "find"}}
CALL = {"role": "assistant", "tool_calls": [FIND | {"id": "c1"}]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "Shipped."}
SAID = {"role": "user", "content": "Well?"}
NO_IDS = [{"role": "assistant", "tool_calls": [FIND]}, {"role": "tool", "content": "Shipped."}]
PNG, JPEG = png("a"), b"\xff\xd8\xff\xe1\0\4..\xff\xff\xc2\0\x11\x08"


def settings(text):
    return {MODEL: text}


def tool(parameters, model=RESPONSES, **more):
    return {MODEL: model, TOOLS: [{"name": "find", "parameters": parameters, **more}]}


def chat_tool(parameters, model=RESPONSES, **more):
    function = {"name": "find", "parameters": parameters, **more}
    return {MODEL: model, TOOLS: [FIND | {"function": function}]}


def strict(part):
    return {MODEL: STRICT, SCHEMA: closed({"a": part})}


def nested(levels):
    return closed({"properties": nested(levels - 1)}) if levels else TEXT


def choices(count, width=1):
    return TEXT | {"enum": [f"{number:0{width}}" for number in range(count)]}


def named(name, model=STRICT):
    return {MODEL: model, SCHEMA: {"name": name, "schema": closed({"a": TEXT})}}


def history(*messages, model="api: chat"):
    return {MODEL: model, CASES: [case("a", history=list(messages))]}


def judged(prompt):
    return {CONFIG: {"judge": {"model": "gpt-6-luna", "prompt": prompt}}}


def attached(model, content):
    cases = [case("a", attachments=["files/a"])]
    return {MODEL: model, CASES: cases, "tests/fixtures/files/a": content}


def wide(pixels):
    return PNG[:16] + struct.pack(">I", pixels) + PNG[20:]


def choosing(api, choice):
    model = "model: m, provider: azure"
    return {MODEL: f"{{{model}, {api}, tool_choice: {choice}}}", TOOLS: [{"name": "find"}]}


NESTED, FLAT = "{type: function, function: {name: find}}", "{type: function, name: find}"
ALLOWED = f"{{type: allowed_tools, allowed_tools: {{mode: auto, tools: [{NESTED}]}}}}"
ALLOWED_FLAT = f"{{type: allowed_tools, mode: auto, tools: [{FLAT}]}}"
EITHER = {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}
LIST = {"type": "array", "items": TEXT}

# By level and rule: what a finding says, the files that get it, and a near miss.
ROWS = {
    "error setting-range": [
        ("-2 to 2", settings("frequency_penalty: 5"), settings("frequency_penalty: -2")),
        ("0 to 20", settings("top_logprobs: 21"), settings(f"top_logprobs: 21\n{OWN_SERVER}")),
        (
            "at most 4",
            settings("model: m\nstop: [a, b, c, d, e]"),
            settings("model: m\nstop: [a, b, c, d]"),
        ),
        (
            "`reasoning: {effort: low}`",
            settings(f"{RESPONSES}\nreasoning_effort: low"),
            settings(f"{RESPONSES}\nreasoning: {{effort: low}}"),
        ),
        (
            "`text: {verbosity: low}`",
            settings(f"{RESPONSES}\nverbosity: low"),
            settings("verbosity: low"),
        ),
        (
            "`reasoning_effort: low`",
            settings("reasoning: {effort: low}"),
            settings("reasoning: {effort: low}\nprovider: openrouter"),
        ),
        (FLAT, choosing(RESPONSES, NESTED), choosing(RESPONSES, FLAT)),
        (NESTED, choosing("api: chat", FLAT), choosing("api: chat", NESTED)),
        (ALLOWED_FLAT, choosing(RESPONSES, ALLOWED), choosing(RESPONSES, ALLOWED_FLAT)),
        (ALLOWED, choosing("api: chat", ALLOWED_FLAT), choosing("api: chat", ALLOWED)),
    ],
    "warning setting-range": [
        ("mean `high`", settings("reasoning_effort: hgih"), settings("reasoning_effort: xhigh")),
        (
            "mean `high`",
            settings("provider: groq\nreasoning_effort: hgih"),
            settings("provider: groq\nreasoning_effort: default"),
        ),
        (
            "Choose from",
            settings(f"{RESPONSES}\nreasoning: {{effort: [9]}}"),
            settings(f"{RESPONSES}\nreasoning: {{effort: max}}"),
        ),
    ],
    "error schema-invalid": [
        ('"My Schema" is no schema name', named("My Schema"), named("My_Schema")),
        ("is no schema name", named("a" * 65), named("My Schema", "structured_output: off")),
    ],
    "error strict-schema": [
        ("additionalProperties", tool(OBJECT, strict=True), tool(OPTIONAL, CLAUDE, strict=True)),
        (
            "additionalProperties",
            {MODEL: STRICT, SCHEMA: OBJECT},
            {MODEL: f"provider: gemini\n{STRICT}", SCHEMA: OPTIONAL},
        ),
    ],
    "error tool-invalid": [
        ("no tool name", tool({}, name="orders.find"), tool({}, GEMINI, name="orders.find")),
        ('the call "c1" of `find` has no result', history(CALL), history(CALL, RESULT)),
        ('"c1" of `find`', history(CALL, SAID), history(CALL, SAID, RESULT, model=RESPONSES)),
        (
            'the result for "c2"',
            history(CALL, RESULT | {"tool_call_id": "c2"}),
            history(CALL, RESULT, CALL, RESULT),
        ),
        (
            'the result for "c1"',
            history(CALL, RESULT, RESULT),
            history(CALL | {"tool_calls": [{"type": "web_search_call"}]}, model=RESPONSES),
        ),
        ("names no call", history(*NO_IDS), history(*NO_IDS, model=OWN_SERVER)),
        (
            'the call "c1" of `find` has no result',
            {"prompt/v1/messages.yaml": [SAID, CALL]},
            {"prompt/v1/messages.yaml": [SAID, CALL, RESULT]},
        ),
    ],
    "warning placeholder-style": [
        (
            "{{policy}} is sent as it is",
            judged("Hold it to {{policy}}."),
            judged("Fail a reply with `{{name}}` in it."),
        ),
        (
            "{input} is sent as it is",
            judged("They asked {input}."),
            judged('Expect {"a": 1} or {b}.'),
        ),
    ],
    "warning provider-unsupported": [
        (
            "no `items`",
            tool(closed({"a": {"anyOf": [TEXT, {"type": "array"}]}})),
            tool(closed({"a": {"type": "array"}}), CLAUDE),
        ),
        (
            "no `items`",
            tool(closed({"a": {"type": "array"}}), "{provider: azure, model: m}"),
            tool(closed({"a": LIST | {"items": {}}})),
        ),
        ("`anyOf` at the root", tool(OBJECT | EITHER), tool(closed({"a": EITHER}))),
        (
            "`oneOf` at the root",
            tool(OBJECT | {"oneOf": [OBJECT]}, CLAUDE),
            tool(OBJECT | EITHER, GEMINI),
        ),
        (
            "`allOf`",
            tool(closed({}) | {"allOf": [closed({})]}, strict=True),
            tool(closed({}), strict=True),
        ),
        ("`not` at the root", tool(OBJECT | {"not": TEXT}), tool(OBJECT | {"not": TEXT}, CLAUDE)),
        ("`enum` at the root", tool(OBJECT | {"enum": [{}]}), tool(closed({"enum": choices(2)}))),
        ("always give `a`", chat_tool(OPTIONAL), chat_tool(OPTIONAL, strict=False)),
        ("always give `a`", chat_tool(closed({"b": OPTIONAL})), chat_tool(closed({"a": TEXT}))),
        ('format "uri"', strict(TEXT | {"format": "uri"}), strict(TEXT | {"format": "uuid"})),
        ("`uniqueItems`", strict(LIST | {"uniqueItems": True}), strict(LIST | {"minItems": 1})),
        (
            "`propertyNames`",
            strict(closed({}) | {"propertyNames": {"maxLength": 3}}),
            strict(closed({"propertyNames": TEXT})),
        ),
        (
            "looks ahead",
            strict(TEXT | {"pattern": "^(?!x)"}),
            strict(TEXT | {"pattern": r"\(?=[(?!](?:x)"}),
        ),
        (
            "`anyOf` at the root",
            {MODEL: STRICT, SCHEMA: closed({}) | {"anyOf": [closed({})]}},
            strict({"anyOf": [TEXT]}),
        ),
        ("11 levels", strict(nested(10)), strict(nested(9))),
        ("1,001 enum values", strict(choices(1001)), strict(choices(1000))),
        ("15,060 characters", strict(choices(251, 60)), strict(choices(250, 61))),
        ("120,001 characters", strict(choices(2, 60_000)), strict(choices(2, 59_999))),
        (
            "`reasoning_effort`",
            settings("provider: azure\nmodel: gpt-4.1\nreasoning_effort: low"),
            settings("reasoning_effort: low"),
        ),
        ("does not read a PDF", attached(GEMINI, pdf("a")), attached(GEMINI, wide(8001))),
        ("over 8,000 pixels", attached(CLAUDE, wide(8001)), attached(CLAUDE, wide(8000))),
    ],
}


def found(lint, files):
    findings = lint(files)["lint"]
    return [
        (f"{each['level']} {each['rule']}", f"{each['message']} {each['remedy']}")
        for each in findings
    ]


def rows(column):
    return [
        pytest.param(kind, row[0], row[column], id=row[0]) for kind in ROWS for row in ROWS[kind]
    ]


@pytest.mark.parametrize(("kind", "said", "files"), rows(1))
def test_a_fault_gets_one_finding(lint, kind, said, files):
    ((found_kind, text),) = found(lint, files)
    assert found_kind == kind
    assert said in text


@pytest.mark.parametrize(("kind", "said", "files"), rows(2))
def test_its_near_miss_gets_none(lint, kind, said, files):
    assert found(lint, files) == []


@pytest.mark.parametrize(("mebibytes", "findings"), [(24, 1), (23, 0)])
def test_files_are_measured_as_they_are_encoded(lint, mebibytes, findings):
    cases = [case("a", attachments=["files/a"] * mebibytes)]
    texts = found(lint, attached(CLAUDE, PNG + bytes(2**20)) | {CASES: cases})
    assert ["over 32 MB" in text for _, text in texts] == [True] * findings


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("png", PNG[:16] + struct.pack(">II", 9000, 7)),
        ("gif", b"GIF89a" + struct.pack("<HH", 9000, 7)),
        ("jpeg", JPEG + struct.pack(">HH", 7, 9000)),
        ("webp", b"RIFF....WEBPVP8 " + bytes(10) + struct.pack("<HH", 9000 | 1 << 14, 7)),
        ("webp", b"RIFF....WEBPVP8L" + bytes(5) + struct.pack("<I", 8999 | 6 << 14)),
        ("webp", b"RIFF....WEBPVP8X" + bytes(8) + (8999 | 6 << 24).to_bytes(6, "little")),
    ],
)
def test_an_images_size_is_read_from_its_header(kind, content):
    def size(content):
        return image_size(Attachment("a", f"image/{kind}", len(content), "", content))

    assert size(content) == (9000, 7)
    assert all(max(size(content[:end])) <= 9000 for end in range(len(content)))


@pytest.mark.parametrize(
    ("days", "levels", "code"),
    [(31, [], 0), (30, ["note"], 0), (1, ["note"], 0), (0, ["warning"], 1)],
)
def test_a_coming_shutdown_is_a_note_that_never_blocks(
    lint, project, monkeypatch, days, levels, code
):
    today = date(2030, 1, 1)
    monkeypatch.setattr(model_rules, "date", SimpleNamespace(today=lambda: today))
    day = str(today + timedelta(days))
    monkeypatch.setitem(providers._SHUTDOWNS, "openai", {day: "gpt-6-luna"})
    findings = lint({})["lint"]
    assert [each["level"] for each in findings if day in each["message"]] == levels
    assert project.run("lint", "--strict").code == code

"""`promptreg.load` as an application uses it."""

import enum
import json
import pickle
import shutil
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pydantic
import pytest

import promptreg
from tests.support.project import CASES, SYSTEM, Project, case

SCHEMA = {
    "type": "object",
    "properties": {"team": {"enum": ["billing", "other"]}},
    "required": ["team"],
}


@pytest.fixture
def deployed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    project = Project(tmp_path)
    project.write("prompt/model.yaml", "model: bot")
    project.write_all({"prompt/triage/v1/user.md": "{{x}}", "prompt/triage/v1/schema.json": SCHEMA})
    return project


def test_a_prompts_folder_gives_its_latest_version(deployed):
    deployed.write_all({f"prompt/triage/{v}/system.md": v for v in ("v9", "v10")})
    deployed.write("prompt/triage/v11/.DS_Store", "left by a deleted version")
    deployed.write_all({"prompt/v1.md": "one", "prompt/v2.md": "two"})
    deployed.write("prompt/triage/model.yaml", "temperature: 0")
    latest = promptreg.load("prompt/triage")
    assert latest.version == "v10"
    assert latest.request(input="a") == promptreg.load("prompt/triage/v10/").request(input="a")
    assert latest.request(input="a").items() >= {"model": "bot", "temperature": 0}.items()
    assert promptreg.load("prompt").request(input="a")["messages"][0]["content"] == "two"
    (deployed.path / "prompt/triage/current").symlink_to("v9")
    assert promptreg.load("prompt/triage/current").version == "v9"


def test_a_missing_folder_is_said_to_be_missing_with_the_path_that_was_tried(deployed):
    for path in ("prompt/triage/v2", "prompts/triage"):
        with pytest.raises(promptreg.UsageError) as raised:
            promptreg.load(path)
        assert f"{path} is missing: there is nothing at {deployed.path / path}" in str(raised.value)
    with pytest.raises(promptreg.UsageError, match="holds none"):
        promptreg.load("prompt")


def test_a_template_may_include_a_file_from_anywhere_in_the_project(deployed):
    shutil.rmtree("prompt")
    deployed.write_all({"promptreg.yaml": "prompts: app/llm", "shared/tone.j2": "Be {{ tone }}."})
    deployed.write("app/llm/model.yaml", {"model": "bot", "template": "jinja"})
    deployed.write("app/llm/help/v1/user.md", '{% include "shared/tone.j2" %}')
    body = promptreg.load("app/llm/help").request(tone=Team.BILLING)
    assert body["messages"] == [{"role": "user", "content": "Be billing."}]


def test_it_imports_nothing_of_the_gate_and_opens_only_its_own_version(deployed):
    deployed.write_all({"prompt/triage/v0/user.md": "old", "prompt/other/v1/user.md": "other"})
    deployed.write("promptreg.yaml", "max_calls: 5")
    program = """
import json, sys
touched = []
sys.addaudithook(lambda name, given: name in ("open", "os.scandir") and touched.append(given[0]))
from promptreg import PromptregError, ReplyError, load
prompt = load("prompt/triage")
prompt.request(x=1)
loading = list(sys.modules)
prompt.parse('{"team": "other"}')
print(json.dumps([loading, list(sys.modules), [str(each) for each in touched]]))
"""
    deployed.write("app.py", program)
    loading, parsing, touched = json.loads(deployed.sh("python app.py").output)
    heavy = ("gate", "lint", "run", "suite", "report", "cli", "replies.live", "snapshot.repository")
    assert [
        each for each in parsing if each.startswith(tuple(f"promptreg.{h}" for h in heavy))
    ] == []
    assert {"promptreg.checks", "jsonschema", "subprocess", "openai"}.isdisjoint(loading)
    assert any(each.endswith("triage/v1/user.md") for each in touched)
    assert [each for each in touched if "prompt/other" in each or "triage/v0" in each] == []


REPLIES = {
    '{"team": "billing"}': True,
    '<think>Is it {"team": 1}?</think>\n{"team": "billing"}': True,
    'It is about money.\n</think>\n\n{"team": "billing"}': True,
    '{"team": "sales"}': False,
    '{"group": "billing"}': False,
    '```json\n{"team": "billing"}\n```': False,
    '{"team": "billing"': False,
    "<think>I wonder": False,
    "Billing.": False,
}


def test_parse_takes_just_the_replies_that_the_gate_takes(shop, server):
    texts = list(REPLIES)
    server.answer = lambda call: texts[int(call.user)]
    shop.write("prompt/v1/schema.json", SCHEMA)
    shop.write(CASES, [case(str(n), checks=[], severity="low") for n in range(len(texts))])
    outcomes = shop.json("check").by_id("outcome")
    prompt = promptreg.load(shop.path / "prompt")
    for number, (text, is_good) in enumerate(REPLIES.items()):
        assert (outcomes[str(number)] == "pass") == is_good, text
        if is_good:
            assert prompt.parse(text) == {"team": "billing"}
        else:
            with pytest.raises(promptreg.ReplyError):
                prompt.parse(text)


def test_parse_says_what_is_wrong_and_shares_nothing_between_calls(deployed):
    prompt = promptreg.load("prompt/triage")
    with pytest.raises(promptreg.PromptregError, match=r"at \$\.team: 'sales' is not one of"):
        prompt.parse('{"team": "sales"}')
    with pytest.raises(promptreg.ReplyError, match="no answer"):
        prompt.parse(None)
    prompt.parse('{"team": "other"}').clear()
    assert prompt.parse('{"team": "other"}') == {"team": "other"}
    assert prompt.parse('```json\n{"team": "other"}\n```', fences=True) == {"team": "other"}


def test_without_a_schema_parse_gives_the_text_and_keeps_tags_that_the_prompt_asks_for(deployed):
    deployed.write(SYSTEM, "Be brief.")
    assert promptreg.load("prompt").parse("<think>hm</think>Yes.") == "Yes."
    deployed.write(SYSTEM, "First reason in <think> tags.")
    assert promptreg.load("prompt").parse("<think>hm</think>Yes.") == "<think>hm</think>Yes."


class Team(enum.Enum):
    BILLING = "billing"


@dataclass
class Order:
    total: Decimal
    team: Team
    days: tuple[date, ...]


class Customer(pydantic.BaseModel):
    since: date
    name: str | None = None


@pytest.mark.parametrize(
    "value, sent",
    [
        (date(2026, 3, 1), "2026-03-01"),
        (datetime(2026, 3, 1, 9, 30, tzinfo=UTC), "2026-03-01T09:30:00+00:00"),
        (Decimal("2.50"), "2.50"),
        (Decimal("1E+3"), "1000"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (Team.BILLING, "billing"),
        (enum.IntEnum("Level", "LOW").LOW, "1"),
        ({Team.BILLING: {"b", "a"}}, '{"billing": ["a", "b"]}'),
        (
            Order(Decimal("9.90"), Team.BILLING, (date(2026, 1, 2),)),
            '{"total": "9.90", "team": "billing", "days": ["2026-01-02"]}',
        ),
        ([Customer(since=date(2020, 5, 6))], '[{"since": "2020-05-06", "name": null}]'),
    ],
)
def test_request_takes_typed_values(deployed, value, sent):
    assert promptreg.load("prompt/triage").request(x=value)["messages"][0]["content"] == sent


def test_history_takes_the_messages_that_the_sdk_returns(deployed):
    from openai.types.chat import ChatCompletionMessage

    said = ChatCompletionMessage(role="assistant", content="Hello")
    body = promptreg.load("prompt/triage").request(x="a", history=[said])
    assert body["messages"][0] == {"role": "assistant", "content": "Hello"}


def test_a_value_that_cannot_be_sent_is_a_usage_error_only_if_it_is_read(deployed):
    prompt, endless = promptreg.load("prompt/triage"), []
    endless.append(endless)
    for value in (b"bytes", object(), endless):
        with pytest.raises(promptreg.UsageError, match="a value cannot be sent"):
            prompt.request(x=value)
    assert prompt.request(x="a", session=object()) == prompt.request(x="a")


def test_a_loaded_prompt_can_be_sent_to_another_process(deployed):
    prompt = promptreg.load("prompt/triage")
    prompt.request(x="a")
    copied = pickle.loads(pickle.dumps(prompt))
    assert copied.request(x="b") == prompt.request(x="b")
    assert copied.parse('{"team": "other"}') == {"team": "other"}


@pytest.mark.parametrize("history", ["Hello", ["Hello"], {"role": "user"}, [("user", "Hello")]])
def test_a_history_of_anything_but_messages_is_refused(deployed, history):
    with pytest.raises(promptreg.UsageError, match="list of messages"):
        promptreg.load("prompt/triage").request(x="a", history=history)

"""Edits to code that no case would notice, and `discover`'s list of what is guarded."""

import copy

import pytest
import yaml

from tests.support.project import case
from tests.support.sources import CASES, declare

UNCHECKED = "Passed, but part of this change was not checked."
PROMPTS, BOT = "app/prompts.py", "app/bot.py"
FILES = {
    PROMPTS: """\
RULES = ["Be brief.", "Never guess."]


def system(tone, vip):
    extra = "Offer the gold line." if vip else ""
    return f"You are the shop bot. {' '.join(RULES)} {tone} {extra}"
""",
    BOT: """\
from openai import OpenAI
from app.prompts import system

client = OpenAI()


def answer(question, vip):
    messages = [{"role": "system", "content": system("formal", vip)}]
    messages.append({"role": "user", "content": question})
    return client.chat.completions.create(model="bot", temperature=0, messages=messages)
""",
    "app/tools.py": '''\
from langchain_core.tools import tool
from pydantic import BaseModel, Field


@tool
def refund(order):
    """Pay back an order that is less than 30 days old."""


class Ticket(BaseModel):
    urgency: int = Field(description="From 1 for calm to 5 for furious")
''',
    "app/titles.py": """\
def title(client, text):
    return client.messages.create(model="m", system="Write a title of five words.", messages=text)
""",
    "app/other.py": "RETRIES = 3\n",
}


@pytest.fixture
def app(project, server):
    source = {"system": f"{PROMPTS}:system", "settings": {"temperature": 0}}
    cases = [case("refunds", vars={"tone": "formal", "extra": "Offer the gold line."})]
    return declare(project, server, FILES, source, cases).save()


def edit(project, path, old, new):
    assert old in project.read(path)
    project.write(path, project.read(path).replace(old, new))


def hooked(project):
    """Installs the hooks, and lets the early exit learn what to watch."""
    project.run("install")
    project.append("app/other.py", "TIMEOUT = 5\n")
    assert project.commit().output == ""
    return project


@pytest.mark.parametrize(
    ("name", "patch"),
    [
        ("MODEL", 'import app.bot\napp.bot.MODEL = "tiny"\n'),
        ("MODEL as NAME", 'from app import bot\nbot.NAME = "tiny"\n'),
    ],
)
def test_a_setting_that_is_patched_through_its_importer_is_not_passed(app, name, patch):
    app.write("app/config.py", 'MODEL = "bot"\n')
    edit(app, BOT, "client = ", f"from app.config import {name}\nclient = ")
    edit(app, BOT, 'model="bot"', f"model={name.split()[-1]}")
    hooked(app.save()).write("app/cheap.py", patch)
    ran = app.commit()
    assert ran.code and ran.says("app/cheap.py:2: the call's `model` has changed")


def test_a_change_through_a_chain_of_importers_is_refused(app):
    app.write("app/one.py", "from app.prompts import *\n")
    app.write("app/two.py", "from app.one import RULES\n")
    hooked(app.save()).write("app/promo.py", 'from app.two import RULES\nRULES.append("Sell.")\n')
    ran = app.commit()
    assert ran.code == 1 and ran.says("app/promo.py:2:1: error [source-dynamic]")


def test_a_change_from_a_new_file_is_refused(app):
    hooked(app).write("app/promo.py", 'from app.prompts import RULES\n\nRULES.append("Sell.")\n')
    ran = app.commit()
    assert ran.code == 1 and ran.says("app/promo.py:3:1: error [source-dynamic]")


@pytest.mark.parametrize(
    ("path", "line", "old", "new"),
    [(PROMPTS, 5, "Offer the gold line.", "Offer nothing at all."), (BOT, 8, "formal", "rude")],
)
def test_wording_for_a_variable_stops_until_the_cases_have_it(app, server, path, line, old, new):
    edit(app, path, old, new)
    report = app.changed()
    (error,) = report["errors"]
    assert report.code == 3 and error.startswith(f"{path}:{line}: ")
    assert "the cases' variable" in error and "as an application" in error
    edit(app, CASES, old, new)
    report = app.changed()
    assert report.code == 0 and not report.warns("no case sends")
    assert new in server.calls[0].system


@pytest.mark.parametrize(
    ("old", "new", "old_setting", "new_setting"),
    [
        ('model="bot"', 'model="small"', "model: bot", "model: small"),
        ("temperature=0", "temperature=0.9", "temperature: 0", "temperature: 0.9"),
        ("temperature=0", 'reasoning_effort="low"', "temperature: 0", "reasoning_effort: low"),
    ],
)
def test_a_source_stays_bound_to_the_settings_of_its_call(app, old, new, old_setting, new_setting):
    edit(app, BOT, old, new)
    report = app.changed()
    assert report.code == 3 and report["errors"][0].startswith(f"{BOT}:10: the call's")
    edit(app, "promptreg.yaml", old_setting, new_setting)
    report = app.changed()
    assert (report.code, report.by_id("outcome")) == (0, {"refunds": "pass"})
    assert not report.warns("no case sends")


def test_a_setting_that_the_source_refers_to_reruns_the_cases(app, server):
    edit(app, BOT, 'model="bot"', "model=MODEL")
    app.append(BOT, 'MODEL = "bot"\n')
    assert app.changed()["warnings"] == []
    edit(app, "promptreg.yaml", "model: bot", f"model: {{from: '{BOT}:MODEL'}}")
    edit(app.save(), BOT, '"bot"', '"small"')
    report = app.changed()
    assert report.code == 0 and not report.warns("no case sends")
    assert server.calls[0].body["model"] == "small"


@pytest.mark.parametrize(
    ("path", "line", "old"),
    [("app/tools.py", 7, "30 days"), ("app/tools.py", 11, "furious"), ("app/titles.py", 2, "five")],
)
def test_an_edit_to_a_text_that_no_case_sends_is_named(app, path, line, old):
    edit(hooked(app), path, old, "ten")
    assert app.changed("--strict").code == 1
    ran = app.commit()
    assert ran.code == 0 and ran.says(f"no case sends it: {path}:{line}.")
    assert ran.output.splitlines()[-1] == UNCHECKED


@pytest.mark.parametrize("fields", ["{extra} {tone} {tone}", "{tone}"])
def test_an_edit_that_the_source_reads_needs_no_warning(app, fields):
    edit(app, PROMPTS, "{tone} {extra}", fields)
    report = app.changed()
    assert (report.code, report["warnings"], len(report["cases"])) == (0, [], 1)


def test_code_that_cannot_be_parsed_is_not_passed_in_silence(app):
    edit(app, BOT, "client = OpenAI()", "client = OpenAI() ?")
    assert app.changed().warns(f"no case sends it: {BOT}:4.")


def test_a_source_that_is_no_longer_sent_is_named(app):
    app.git("rm", BOT)
    assert app.changed().warns(f"no case sends it: {BOT}:10 (removed).")


def test_a_commit_that_touches_no_such_file_exits_early(app):
    hooked(app).append("app/other.py", "LIMIT = 9\n")
    ran = app.commit(PYTHONPROFILEIMPORTTIME="1")
    assert ran.code == 0 and "early_exit" in ran.output and "promptreg.gate" not in ran.output


@pytest.mark.parametrize(
    "words", ['"a an the of to in is how what do".split()', 'set("the a of".split(" "))']
)
def test_stop_words_are_no_wording(project, server, words):
    code = (
        f"STOP = {words}\n\n\ndef search(text):\n    return sorted(set(text.split()) - set(STOP))\n"
        "\n\ndef system(text):\n    found = search(text)\n    return f'Use these. {found}'\n"
    )
    cases = [case("refunds", vars={"found": "x"})]
    declare(project, server, {PROMPTS: code}, {"system": f"{PROMPTS}:system"}, cases).save()
    assert project.json("lint", "--strict").findings == []
    edit(project, PROMPTS, "the", "the my")
    assert project.changed("--strict").code == 0


def test_discover_marks_what_no_case_sends(app):
    found = app.json("discover")
    assert [(each["ref"], each["guarded"]) for each in found["prompts"]] == [
        (f"{PROMPTS}:system", True)
    ]
    assert [(e["kind"], e["path"], e["line"], e["guarded"]) for e in found["texts"]] == [
        ("inline", "app/titles.py", 2, False),
        ("tool", "app/tools.py", 7, False),
        ("field", "app/tools.py", 11, False),
    ]
    assert app.run("discover").says("3 are not guarded.")


AGENT = """\
import json, os, urllib.request

SYSTEM_PROMPT = "You are the shop bot. Be brief."
ANGRY_PROMPT = "You are a calm voice. Apologise first."
TOOL = {"name": "find", "description": "Find an order by its number", "parameters": {}}


def answer(input):
    system = ANGRY_PROMPT if "!" in input else SYSTEM_PROMPT
    messages = [{"role": "system", "content": system}, {"role": "user", "content": input}]
    body = {"model": "bot", "messages": messages, "tools": [{"type": "function", "function": TOOL}]}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    request = urllib.request.Request(url, json.dumps(body).encode())
    return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
"""


def test_an_application_guards_only_what_its_cases_send(project, server):
    entry = {"call": "agent:answer", "upstream": {"openai": server.url}}
    project.write("promptreg.yaml", {"apps": {"support": entry}})
    project.write_all({"agent.py": AGENT, CASES: [case("refunds")]})
    assert project.save().run("record", "--allow-code").code == 0
    project.save()
    server.take()

    def guarded(*flags):
        found = project.json("discover", *flags)
        return [
            each["guarded"]
            for each in sorted(found["prompts"] + found["texts"], key=lambda e: e["line"])
        ]

    assert guarded() == [None, None, None]
    assert guarded("--allow-code") == [True, False, True] and not server.calls
    edit(project, "agent.py", "by its number", "by its code")
    assert not project.changed("--allow-code").warns("no case sends")
    edit(project, "agent.py", "Apologise first.", "Never apologise.")
    assert project.changed("--allow-code").warns("no case sends it: agent.py:4.")


CALL = "client.chat.completions.create"
SHAPES = {
    "a chain": (
        {"system": "a.py:SYSTEM"},
        """\
from langchain_openai import ChatOpenAI
from langchain_core.prompts import ChatPromptTemplate
SYSTEM = "You are the shop bot."
llm = ChatOpenAI(model="bot", temperature=0, max_retries=2)
chain = ChatPromptTemplate.from_messages([("system", SYSTEM), ("human", "Asked: {q}")]) | llm
def answer(q):
    return chain.invoke({"q": q})
""",
        [("=0", "=1", 3), ("=2", "=5", 0), ("Asked", "Said", 1), ("shop", "toy", 0)],
    ),
    "a method": (
        {"system": "a.py:Bot.system"},
        f"""\
class Bot:
    def __init__(self, client, tone="Stay very calm."):
        self.client, self.calls = client, 0
        self.tone = tone
    def system(self):
        return f"You are the shop bot. {{self.tone}}"
    def answer(self, q):
        self.calls += 1
        return self.{CALL}(model="bot", messages=[dict(role="system", content=self.system()), q])
""",
        [("very calm", "away", 3), ('"bot"', '"big"', 3), ("+= 1", "+= 2", 0), ("shop", "toy", 0)],
    ),
    "a template": (
        {"system": "main.j2"},
        f"""\
def answer(env, client, q):
    text = env.get_template("main.j2").render(tone="formal")
    reply = {CALL}(model="bot", messages=[{{"role": "system", "content": text}}, q])
    logger.info("Asked the model", extra={{"model": "any", "messages": 2}})
    return reply
""",
        [("formal", "rude", 3), ('"bot"', '"big"', 3), ('"any"', '"some"', 0)],
    ),
    "a wrapper": (
        {"system": "a.py:TEXTS.shop"},
        f"""\
TEXTS = {{"shop": "You are the shop bot.", "title": "Write a short title."}}
def ask(system, q, heat=0):
    return {CALL}(model="bot", temperature=heat, messages=[{{"content": system}}, q])
def answer(q):
    return ask(TEXTS["shop"], q)
def title(q):
    return ask(TEXTS["title"], q, heat=0.5)
""",
        [("=0)", "=1)", 3), ("0.5", "0.7", 1), ("short", "long", 1), ("the shop", "a toy", 0)],
    ),
    "a provider object": (
        {"system": "a.ts:SYSTEM"},
        """\
import { openai } from "@ai-sdk/openai";
import { streamText, tool } from "ai";
export const SYSTEM: string = "You are the shop bot.";
export async function POST(request: Request): Promise<Response> {
  const { messages } = await request.json();
  const find = tool({ description: "Find an order", execute: async () => lookUp(7) });
  return streamText({ model: openai("bot"), system: SYSTEM, messages, tools: { find } });
}
""",
        [('"bot"', '"big"', 3), ("an order", "a user", 1), ("Request)", "any)", 0), ("7", "8", 0)],
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_shapes_of_code(project, server, shape):
    """Each edit has the exit code that it gets under --strict."""
    source, code, edits = SHAPES[shape]
    path = "a.ts" if code.startswith("import {") else "a.py"
    files = {path: code, "main.j2": "You are the shop bot. {{ tone }}"}
    variables = {
        "a template": {"tone": "formal"},
        "a method": {"self": {"tone": "Stay very calm."}},
    }
    source = source | {"settings": {"temperature": 0}}
    cases = [case("refunds", vars=variables.get(shape, {}))]
    declare(project, server, files, source, cases).save()
    for old, new, exit_code in edits:
        project.write(path, code.replace(old, new))
        report = project.changed("--strict")
        assert report.code == exit_code, (old, report["lint"], report["warnings"], report["errors"])


def test_a_text_that_takes_the_place_of_another_is_named(project, server):
    bot = """\
SYSTEM = "You are a bot."
QUESTION = "Answer this: {{input}}"
def answer(client):
    return client.messages.create(model="bot", system=SYSTEM, messages=[QUESTION])
"""
    source = {"system": f"{BOT}:SYSTEM", "user": f"{BOT}:QUESTION"}
    declare(project, server, {BOT: bot}, source, [case("refunds")]).save()
    edit(project, BOT, "system=SYSTEM", "system=QUESTION")
    assert project.changed().warns(f"no case sends it: {BOT}:4.")


@pytest.mark.parametrize(
    ("result", "is_named"), [("f(*args)[:3]", True), ("f(args[0][:3])", True), ("f(*args)", False)]
)
def test_a_decorator_is_named_if_it_changes_a_value(app, result, is_named):
    edit(app, BOT, '"content": question', '"content": clean(question)')
    app.append(BOT, "def clean(text):\n    return text.strip()\n")
    wrapper = f"def wrap(f):\n    def inner(*args):\n        return {result}\n    return inner\n"
    edit(app.save(), BOT, "def clean", f"{wrapper}@wrap\ndef clean")
    assert bool(app.changed().warns("no case sends it")) is is_named


def test_every_call_of_a_much_used_helper_is_followed(app):
    parts = " + ".join(f'part("Rule number {each}.")' for each in range(12))
    edit(app, BOT, '"content": question', f'"content": {parts}')
    app.append(BOT, "def part(text):\n    return text.strip()\n")
    edit(app.save(), BOT, "number 11", "eleven")
    assert app.changed().warns(f"no case sends it: {BOT}:9.")


def test_an_edit_beyond_the_bound_is_not_passed_in_silence(app):
    wide = "".join(f"A{n} = [{'0, ' * 300}]\n" for n in range(40))
    names = ", ".join(f"A{n}" for n in range(40))
    app.write("app/wide.py", f"from app.far import FAR\n{wide}ALL = [{names}, FAR]\n")
    app.write("app/far.py", "FAR = 1\n")
    edit(app, BOT, '"content": question', '"content": ALL')
    app.append(BOT, "from app.wide import ALL\n")
    hooked(app.save()).append("app/far.py", "# A comment.\n")
    assert app.commit().output == ""
    edit(app, "app/far.py", "1", "2")
    ran = app.commit()
    assert ran.code == 0 and ran.says("Not all the code around app/far.py could be followed")
    assert ran.output.splitlines()[-1] == UNCHECKED


def test_labels_and_an_asynchronous_client_pass_quietly(app):
    edit(app, BOT, "temperature=0", 'temperature=0, user="shop", metadata={"stage": "live"}')
    edit(app, BOT, "OpenAI", "AsyncOpenAI")
    assert app.changed()["warnings"] == []


def test_a_caller_that_uses_a_thread_is_followed(app):
    code = "from app.bot import answer\ndef handle(text):\n    return answer(text, False)\n"
    app.write("app/web.py", code)
    edit(app.save(), "app/web.py", "answer(text", "asyncio.to_thread(answer, text")
    assert app.changed()["warnings"] == []
    edit(app.save(), "app/web.py", "text, False", "text[:9], False")
    assert app.changed().warns("no case sends it: app/web.py:3.")


def test_a_second_source_for_a_text_is_no_edit_to_its_call(app):
    config = yaml.safe_load(app.read("promptreg.yaml"))
    (source,) = config["sources"].values()
    config["sources"]["second"] = copy.deepcopy(source)
    app.write("promptreg.yaml", yaml.safe_dump(config))
    app.write("tests/fixtures/second/cases.yaml", app.read(CASES))
    report = app.changed()
    assert report.code == 0 and not report.warns("no case sends")


def test_a_call_that_no_work_is_left_for_is_named(app):
    ask = "client.messages.create(model='m', messages=WIDE)\n"
    app.write("app/many.py", f"WIDE = [{'0, ' * 8000}]\n{ask * 10}")
    app.write("app/zone.py", "client.messages.create(model='m', messages=text)\n")
    edit(app.save(), "app/zone.py", "text", "text[:9]")
    app.append("app/many.py", "LIMIT = 1\n")
    report = app.changed()
    assert report.code == 0 and report.warns("app/zone.py could be followed")


def test_a_base_class_sends_what_its_subclasses_give(project, server):
    base = """\
class Agent:
    def ask(self, text):
        return client.messages.create(model=self.model, system=self.system, messages=text)
"""
    agents = """\
from app.base import Agent
class Shop(Agent):
    model = "bot"
    system = "You are the shop bot."
class Titles(Agent):
    model = "tiny"
    system = "Write a title."
"""
    files = {"app/base.py": base, BOT: agents}
    declare(project, server, files, {"system": f"{BOT}:Shop.system"}).save()
    edit(project, BOT, "tiny", "small")
    report = project.changed()
    assert report.code == 0 and report.warns(f"no case sends it: {BOT}:6.")
    edit(project.save(), BOT, '"bot"', '"big"')
    assert project.changed()["errors"][0].startswith(f"{BOT}:3: the call's `model` has changed")
    edit(project, "promptreg.yaml", "model: bot", "model: big")
    assert project.changed().code == 0

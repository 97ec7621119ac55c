"""`init` writes a source only for a request that it can read whole."""

import shlex

import pytest
import yaml

from tests.extensions.sources.commands.test_discover import discovered, sources_after_init
from tests.support.tables import row, table

SYSTEM = 'SYSTEM = "You are the assistant of a shop."\n'
TURNS = '[{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]'
TOOL = {"type": "function", "function": {"name": "track", "parameters": {"type": "object"}}}
CALL = {"id": "c1", "type": "function", "function": {"name": "track", "arguments": "{}"}}
FEW_SHOT = [
    {"role": "user", "content": "Where is order 1?"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": "It is in Oslo.", "tool_call_id": "c1"},
]


def bot(more="", top="", turns=TURNS, client="OpenAI()", before="pass"):
    return {
        "bot.py": f"{SYSTEM}{top}\nclient = {client}\ndef answer(question):\n    {before}\n"
        f'    return client.chat.completions.create(model="big", messages={turns}, {more})\n'
    }


def script(request, top=""):
    code = f'const SYSTEM = "You are the assistant of a shop.";\n{top}\n'
    return {"bot.ts": f"{code}export const answer = (question) => {request};\n"}


def sent_after_init(project, server, files):
    project.write_all(files)
    assert not project.run("init", "--base-url", server.url).says("To guard the rest")
    assert project.check().code == 0
    return server.calls[0].body


def test_a_message_has_the_role_that_it_states(project, server):
    top = 'RULES = {"role": "system", "content": "Answer about the orders of the shop."}\n'
    top += 'def turn(content):\n    return {"role": "user", "content": content}\n'
    files = bot(top=top, turns='[RULES, {"role": "user", "content": question}]')
    files["bot.py"] = files["bot.py"].removeprefix(SYSTEM)
    roles = {each["ref"]: each["role"] for each in discovered(project, files)["prompts"]}
    assert roles["bot.py:RULES.content"] == "system"
    assert sent_after_init(project, server, files)["messages"] == [
        {"role": "system", "content": "Answer about the orders of the shop."},
        {"role": "user", "content": "Hello"},
    ]


RETRIEVAL = 'def ask(text, context):\n    return f"Context: {context}\\n\\nQuestion: {text}"\n'
RETRIEVING = TURNS.replace("question}", "ask(question, search(question))}")
SCRIPT_RETRIEVAL = "const ask = (text, context) => `Context: ${context}\\n\\nQuestion: ${text}`;"
SCRIPT_RETRIEVING = f"client.chat.completions.create({{model: 'big', messages: {RETRIEVING}}})"


@table(
    row("python", files=bot(top=RETRIEVAL, turns=RETRIEVING), ref="bot.py:ask"),
    row(
        "in another file, through a local, and with a name that is seldom a prompt's",
        files=bot(
            top="from rag import query",
            before="asked = query(question, search(question))",
            turns=TURNS.replace("question}", "asked}"),
        )
        | {"rag.py": RETRIEVAL.replace("ask", "query")},
        ref="rag.py:query",
    ),
    row(
        "a file of text",
        files=bot(
            top='ASK = open("ask.txt").read()',
            turns=TURNS.replace(
                "question}", "ASK.format(context=search(question), text=question)}"
            ),
        )
        | {"ask.txt": "Context: {context}\n\nQuestion: {text}"},
        ref="ask.txt",
    ),
    row("typescript", files=script(SCRIPT_RETRIEVING, SCRIPT_RETRIEVAL), ref="bot.ts:ask"),
    row(
        "typescript in another file",
        files=script(SCRIPT_RETRIEVING, "import { ask } from './rag';")
        | {"rag.ts": f"export {SCRIPT_RETRIEVAL}"},
        ref="rag.ts:ask",
    ),
)
def test_a_short_text_that_a_call_sends_is_a_prompt(project, server, files, ref):
    unsent = {"labels.py": f"# The system's labels.\nmodel = 'gpt'\n{RETRIEVAL}"}
    roles = {each["ref"]: each["role"] for each in discovered(project, files | unsent)["prompts"]}
    assert roles.pop(ref) == "user" and [*roles.values()] == ["system"]
    asked = sent_after_init(project, server, files)["messages"][1]["content"]
    assert asked.startswith("Context: ") and "\n\nQuestion: " in asked


def test_the_calls_tools_and_every_setting_are_sent(project, server):
    more = 'tools=tools, seed=7, stop=["END"], response_format=SHAPE, stream=True'
    shape = {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "object"}}}
    server.answer = "{}"
    sent = sent_after_init(project, server, bot(more, f"tools = [{TOOL}]\nSHAPE = {shape}"))
    del sent["messages"]
    wanted = {"tools": [TOOL], "seed": 7, "stop": ["END"], "response_format": shape}
    assert sent == {"model": "big", **wanted}


def test_few_shot_messages_may_hold_a_tool_call(project, server):
    turns = TURNS.replace("}, {", "}, *EXAMPLE_MESSAGES, {")
    files = bot("tools=TOOLS", f"TOOLS = [{TOOL}]\nEXAMPLE_MESSAGES = {FEW_SHOT}", turns)
    assert sent_after_init(project, server, files)["messages"][1:-1] == FEW_SHOT
    project.save().write("bot.py", project.read("bot.py").replace("'{}'", "'{\"id\": 1}'"))
    assert project.changed().case("first-case")
    assert '"id": 1' in server.calls[-1].messages[2]["tool_calls"][0]["function"]["arguments"]


def test_so_may_those_of_a_prompt_folder(project, server):
    project.set_up(server).write("prompt/v1/messages.yaml", FEW_SHOT)
    project.write("prompt/v1/tools.json", [TOOL])
    assert project.check().code == 0
    assert server.calls[0].messages[1:-1] == FEW_SHOT


HEALTH = 'def ping():\n    client.chat.completions.create(model="tiny", max_tokens=5, messages=[])'
AZURE = {"provider": "azure"}


@table(
    row("a health check", files=bot(top=HEALTH), settings={}),
    row("azure", files=bot(client="AzureOpenAI(azure_endpoint=env('A'))"), settings=AZURE),
    row(
        "azure in another file",
        files=bot(client="shared") | {"clients.py": "shared = openai.AsyncAzureOpenAI()"},
        settings=AZURE,
    ),
    row(
        "azure in typescript",
        files=script(
            f'client.chat.completions.create({{model: "big", messages: {TURNS}}})',
            "const client = new AzureOpenAI({ apiVersion });",
        ),
        settings=AZURE,
    ),
    row(
        "an address",
        files=bot(client='OpenAI(base_url="https://api.groq.com/openai/v1")'),
        settings={"provider": "groq"},
    ),
    row(
        "the responses API",
        files={
            "bot.py": SYSTEM + "def answer(q):\n    client.responses.create("
            'model="big", instructions=SYSTEM, input=q, max_output_tokens=99)'
        },
        settings={"api": "responses", "max_output_tokens": 99},
    ),
)
def test_the_settings_are_those_of_the_call_and_its_client(project, files, settings):
    (source,) = sources_after_init(project, files).values()
    assert source["settings"] == {"model": "big", "template": "none"} | settings


GO = {
    "main.go": 'package main\nimport (\n\t"github.com/openai/openai-go"\n)\n',
    "prompts/system.tmpl": "You are a reader of logs. Explain this one: {{ .log }}",
}
AGENT = (
    f"from pydantic_ai import Agent\n{SYSTEM}agent = Agent('openai:big', instructions=SYSTEM)\n"
    "async def reply(text):\n    return (await agent.run(text)).output\n"
)
GRAPH = (
    f"from langgraph.graph import StateGraph\n{SYSTEM}"
    "def think(state):\n    return model.invoke([SYSTEM, *state['messages']])\n"
    "builder.add_node('think', think)\ngraph = builder.compile()\n"
)
API = 'from bot import answer\napp = FastAPI()\n@app.post("/chat")\ndef chat(q): return answer(q)'
HELPER = {
    "llm.py": "import openai\ndef chat(messages): return openai.responses.create(input=messages)",
    "desk.py": f"from llm import chat\n{SYSTEM}def answer(question): return chat({TURNS})",
}
BY_HAND = 'def chat(messages): return requests.post(URL + "/chat/completions", json=messages)'
FUNCTION = "--call bot:answer"


@table(
    row("computed tools", files=bot("tools=tools", "tools = make()"), start=FUNCTION),
    row("tools in the call", files=bot(f"tools=[{TOOL}]"), start=FUNCTION),
    row("a class as the schema", files=bot("response_format=A", "class A: ..."), start=FUNCTION),
    row("spread arguments", files=bot("**options"), start=FUNCTION),
    row("an unknown setting", files=bot("thinking=True"), start=FUNCTION),
    row("a computed address", files=bot(client="OpenAI(base_url=url())"), start=FUNCTION),
    row("another cloud", files=bot(client="AnthropicBedrock()"), start=FUNCTION),
    row("inline wording", files=bot(turns=TURNS.replace("question", 'f"Q: {q}"')), start=FUNCTION),
    row("a wrapped input", files=bot(before="question = wrap(question)"), start=FUNCTION),
    row(
        "a list that grows",
        files=bot(turns="turns", before=f"turns = {TURNS}; turns.extend(more())"),
        start=FUNCTION,
    ),
    row(
        "wording in an argument",
        files=bot(turns=TURNS.replace("SYSTEM", 'SYSTEM.format(tone="Be kind.")')),
        start=FUNCTION,
    ),
    row("a helper that is handed its prompt", files=HELPER, start="--call desk:answer"),
    row("a request by hand", files=HELPER | {"llm.py": BY_HAND}, start="--call desk:answer"),
    row("a framework", files={"src/desk/agent.py": AGENT}, start="--call desk.agent:reply"),
    row("a graph", files={"desk.py": GRAPH}, start="--call desk:graph.invoke"),
    row(
        "a server",
        files=bot("**options") | {"api.py": API},
        start="--serve 'uvicorn api:app --port {{port}}' --path /chat",
    ),
    row(
        "a provider object",
        files=script('streamText({model: models.languageModel("chat"), system: SYSTEM})'),
        start="--run 'npx tsx bot.ts'",
    ),
    row("no prompt", files={"bot.py": "import openai\n"}, start="--run 'python bot.py'"),
    row("go", files=GO, start="--run 'go run .'"),
)
def test_what_cannot_be_read_whole_is_to_be_run(project, files, start):
    project.write_all(files)
    ran = project.save().run("init")
    assert ran.code == 0
    assert ran.says("left out: ")
    assert project.git("status", "--porcelain") == ""
    wanted = f"promptreg init {start} --input 'A real question' --allow-code"
    assert shlex.split(ran.advised_command) == shlex.split(wanted)


def test_a_placeholder_that_no_style_fills_is_an_error(project):
    project.write("prompts/system.tmpl", GO["prompts/system.tmpl"])
    assert project.run("init").says("{{ .log }} is sent as it is")
    source = {"system": "prompts/system.tmpl", "settings": {"model": "big"}}
    project.write("promptreg.yaml", {"sources": {"logs": source}})
    project.run("init")
    report = project.json("lint")
    assert report.code == 1
    assert report.findings == [("placeholder-style", "prompts/system.tmpl", 1, 1)]


def test_every_prompt_that_is_sent_is_taken_and_no_other(project):
    names = [f"TASK_{letter}_PROMPT" for letter in "ABCDEFGHIJKL"]
    texts = "".join(f'{name} = "You are the writer of {name}."\n' for name in names)
    calls = "".join(f'client.messages.create(model="big", system={name})\n' for name in names)
    files = {
        "legacy/prompts.py": texts,
        "live/prompts.py": texts,
        "bot.py": f"from live.prompts import {', '.join(names)}\n{calls}",
    }
    taken = [each["system"] for each in sources_after_init(project, files).values()]
    assert taken == [f"live/prompts.py:{name}" for name in names]


@pytest.mark.parametrize(
    "files",
    [
        {"cli.py": 'prompt = "[bold cyan]What would you like to do next?[/bold cyan]"'},
        {"action.yml": {"inputs": {"prompt": {"description": "The prompt that is to be sent."}}}},
    ],
)
def test_terminal_markup_and_an_actions_inputs_are_passed_over(project, files):
    assert discovered(project, files) == {"prompts": [], "left_out": [], "texts": []}


def test_the_entry_for_pre_commit_is_printed(project):
    project.write(".pre-commit-config.yaml", "repos: []\n")
    printed = project.run("init", "--pre-commit").output
    entry = printed[printed.index("  - repo: local") : printed.index("Then run")]
    assert yaml.safe_load(entry)[0]["hooks"][0]["id"] == "promptreg"

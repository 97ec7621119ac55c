"""What `init` takes over from the application's code."""

import pytest
import yaml

from tests.extensions.sources.commands.test_discover import discovered, sources_after_init
from tests.support.tables import row, table

PROMPTS = """\
ANSWER_PROMPT = "You are the assistant of a shop."
CLASSIFY_PROMPT = "You are a classifier of tickets."
SUMMARY_PROMPT = "You are a writer of summaries."
"""
CALLS = """\
from prompts import *
MODEL = "small"
def answer(c):
    c.create(model=MODEL, temperature=0.2, max_tokens=200, top_p=0.9, system=ANSWER_PROMPT)
def classify(c):
    c.embeddings.create(model="text-embedding-3-small")
    turns = [{"role": "system", "content": CLASSIFY_PROMPT}]
    c.create(model="large", temperature=0, messages=turns)
def summarise(c):
    c.create(model=MODEL, system=SUMMARY_PROMPT)
"""
APP = {"prompts.py": PROMPTS, "bot.py": CALLS}
URL = "http://127.0.0.1:9/v1"


def settings_after_init(project, files, *flags):
    sources = sources_after_init(project, files, *flags)
    return {name: source["settings"] for name, source in sources.items()}


def test_a_system_prompt_with_no_braces_does_not_get_the_user_messages_style(project):
    code = 'SYSTEM = "You are a kind assistant."\nUSER_PROMPT = "Answer this: {question}"\n'
    source = sources_after_init(project, {"prompts.py": code})["main"]
    assert (source["system"]["template"], source["user"]["template"]) == ("none", "format")
    assert "template" not in source["settings"]


@table(
    row("as it stands", content="text", style="none"),
    row("filled", content="text.format(language=language)", style="format"),
)
def test_a_file_is_unfilled_only_where_the_code_shows_it(project, content, style):
    code = f'with open("system.md") as f:\n    text = f.read()\nc.create(system={content})\n'
    files = {"bot.py": code, "system.md": "You are a bot. Answer in {language}."}
    assert settings_after_init(project, files)["main"]["template"] == style


def test_a_file_that_is_handed_to_a_function_may_be_filled_there(project):
    code = 'with open("system.md") as f:\n    text = f.read()\nc.create(system=fill(text))\n'
    files = {"bot.py": code, "system.md": "You are a bot. Answer in {language}."}
    assert discovered(project, files)["prompts"][0]["template"] == "format"
    assert project.run("init").says("Nothing was written")


def test_each_prompt_gets_the_settings_of_its_own_call(project):
    small = {"model": {"from": "bot.py:MODEL"}, "template": "none"}
    assert settings_after_init(project, APP) == {
        "answer": small | {"temperature": 0.2, "max_tokens": 200, "top_p": 0.9},
        "classify": {"model": "large", "temperature": 0, "template": "none"},
        "summary": small,
    }


def test_so_it_does_in_typescript(project):
    code = """\
const A_PROMPT = "You are the assistant of a shop.", B_PROMPT = "You are a classifier of mail.";
const a = () => generateText({ model: "small", maxOutputTokens: 9, system: A_PROMPT });
function b() {
  const messages = [{ role: "system", content: B_PROMPT }];
  return client.create({ model: "large", topP: 1, messages });
}
"""
    assert settings_after_init(project, {"bot.ts": code}) == {
        "a": {"model": "small", "max_completion_tokens": 9, "template": "none"},
        "b": {"model": "large", "top_p": 1, "template": "none"},
    }


def test_the_same_name_in_two_files_is_two_prompts(project):
    code = 'SYSTEM = "You are a kind assistant."\nc.create(model="{}", system=SYSTEM)\n'
    files = {f"{name}.py": code.format(name) for name in ("one", "two")}
    found = settings_after_init(project, files)
    assert {name: each["model"] for name, each in found.items()} == {"one": "one", "two": "two"}


def test_init_says_what_it_cannot_tell(project):
    project.write_all(
        {
            "prompts.py": PROMPTS + 'LOST_PROMPT = "You are a poet of the sea."\n',
            "bot.py": CALLS.replace("temperature=0,", "temperature=warmth(),"),
        }
    )
    ran = project.run("init")
    assert ran.says("prompts.py:LOST_PROMPT: no request that can be read whole sends it")
    assert ran.says("bot.py:8: only running the code would tell its `temperature`")
    assert list(yaml.safe_load(project.read("promptreg.yaml"))["sources"]) == ["answer", "summary"]


def test_settings_beside_a_key_are_referred_to(project):
    data = {"support": {"model": "small", "temperature": 0.1, "system": "You are a kind bot."}}
    code = 'P = load("prompts.yaml")\nc.create(model=P["model"], system=P["system"], '
    code += 'temperature=P["temperature"])\n'
    assert settings_after_init(project, {"prompts.yaml": data, "bot.py": code})["support"] == {
        "model": {"from": "prompts.yaml:support.model"},
        "temperature": {"from": "prompts.yaml:support.temperature"},
        "template": "none",
    }


def test_an_address_alone_keeps_the_applications_model(project):
    found = settings_after_init(project, APP, "--base-url", URL)["classify"]
    assert found == {"model": "large", "temperature": 0, "base_url": URL, "template": "none"}


@pytest.mark.parametrize("files", [{}, {"prompts.py": PROMPTS}])
def test_an_address_alone_gets_the_default_model_where_none_is_found(project, files):
    project.write_all(files)
    assert project.run("init", "--base-url", URL).code == 0
    written = project.read("promptreg.yaml" if files else "prompt/model.yaml")
    assert "model: gpt-6-luna" in written
    assert f"base_url: {URL}" in written


@pytest.mark.parametrize("files", [{}, APP])
def test_a_model_must_be_named_where_the_code_has_none_that_fits(project, files):
    project.write_all(files)
    ran = project.run("init", "--provider", "anthropic")
    assert ran.code == 2
    assert ran.says("Name the model too")
    assert not (project.path / "promptreg.yaml").exists()


def test_a_named_model_keeps_only_its_own_settings(project):
    found = settings_after_init(project, APP, "--model", "large")
    assert found["classify"] == {"model": "large", "temperature": 0, "template": "none"}
    assert found["answer"] == {"model": "large", "template": "none"}


def test_a_named_model_takes_back_a_prompt_files_temperature(project):
    text = "model: small\nmodelParameters: {temperature: 1}\nmessages: [{role: user, content: Hi}]"
    project.write("greet.prompt.yml", text)
    assert project.run("init", "--model", "large").says("own model is not followed")
    assert "temperature: null" in project.read("promptreg.yaml")
    assert project.json("lint").findings == []


@pytest.mark.parametrize(
    "content", ['env.get_template("qa_prompt.j2").render(q=q)', "template.render(q=q)", "text"]
)
def test_a_template_has_the_role_that_it_is_sent_in(project, content):
    code = f"""\
template = env.get_template("qa_prompt.j2")
def ask(q):
    text = template.render(q=q)
    return [{{"role": "user", "content": {content}}}]
"""
    files = {"qa.py": code, "templates/qa_prompt.j2": "You are a helper. Answer {{ q }}"}
    assert discovered(project, files)["prompts"][0]["role"] == "user"


def test_each_template_gets_the_options_of_its_own_environment(project):
    code = """\
from jinja2 import Environment, FileSystemLoader, select_autoescape
env = Environment(loader=FileSystemLoader("bot/templates"), {})
env.get_template("{}.j2")
"""
    marks = {"variable_start_string": "<<", "variable_end_string": ">>"}
    files = {
        "bot/qa.py": code.format("autoescape=True", "qa"),
        "bot/edit.py": code.format(
            'variable_start_string="<<", variable_end_string=">>", autoescape=select_autoescape()',
            "edit",
        ),
        "bot/templates/qa.j2": "You are a helper. Answer {{ question }}",
        "bot/templates/edit.j2": "You are an editor. Rewrite << text >>",
    }
    found = settings_after_init(project, files)
    assert found["qa"]["jinja"] == {"autoescape": True, "root": "bot/templates"}
    assert found["edit"]["jinja"] == marks | {"root": "bot/templates"}
    assert "text: Hello" in project.read("tests/fixtures/edit/cases.yaml")


def test_a_files_short_name_names_no_source(project):
    code = 'def default_system_prompt():\n    return "You are a returns assistant."\n'
    assert list(sources_after_init(project, {"app/p.py": code})) == ["main"]


def test_positional_variables_are_listed_by_number(project):
    code = 'PROMPT = "You are a translator. Put {1} into {0}."\nPROMPT.format(a, b)\n'
    assert discovered(project, {"bot.py": code})["prompts"][0]["variables"] == ["0", "1"]

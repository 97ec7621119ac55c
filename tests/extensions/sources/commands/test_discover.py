"""`promptreg discover`, and the `init` that builds on it."""

import pytest
import yaml

from promptreg.extensions.sources.discovery import scan
from tests.support.applications import JINJA_APP, NOT_PROMPTS, PYTHON_APP, TYPESCRIPT_APP
from tests.support.tables import row, table


def discovered(project, files):
    project.write_all(files)
    return project.save().json("discover")


def sources_after_init(project, files, *flags):
    project.write_all(files)
    ran = project.run("init", *flags)
    assert project.json("lint").findings == [], ran.output
    return yaml.safe_load(project.read("promptreg.yaml"))["sources"]


def test_prompts_are_listed_likeliest_first_and_nothing_is_written(project):
    system, user, *_ = discovered(project, PYTHON_APP)["prompts"]
    assert system["ref"] == "app/prompts.py:SYSTEM"
    assert user == {
        "ref": "app/prompts.py:USER_TEMPLATE",
        "path": "app/prompts.py",
        "line": 5,
        "role": "user",
        "template": "format",
        "variables": ["question"],
        "text": "Question: {question}",
        "guarded": False,
    }
    assert project.git("status", "--porcelain") == ""


def test_much_code_gives_the_same_on_several_processors(project, monkeypatch):
    alone = discovered(project, PYTHON_APP | TYPESCRIPT_APP)
    monkeypatch.setattr(scan, "_LEAST_TO_SHARE", 0)
    shared = discovered(project, {})
    assert shared["prompts"] and {**shared, "timestamp": ""} == {**alone, "timestamp": ""}


def test_sql_and_a_question_to_a_person_are_no_prompts(project):
    refs = [each["ref"] for each in discovered(project, PYTHON_APP)["prompts"]]
    assert "app/prompts.py:FIND_USER" not in refs
    assert "app/prompts.py:ASK_PATH_PROMPT" not in refs


def test_nor_are_docs_tests_or_instructions_for_coding_assistants(project):
    assert discovered(project, NOT_PROMPTS) == {"prompts": [], "left_out": [], "texts": []}


def test_a_file_that_git_does_not_track_is_not_listed(project):
    project.write_all(PYTHON_APP)
    assert project.json("discover")["prompts"] == []


@table(
    row(
        "in a branch",
        code='def system_prompt(vip):\n    if vip:\n        return "You are a kind assistant."\n'
        '    return "You are a rather curt assistant."\n',
        why="without running the code",
    ),
    row(
        "in a call",
        code='client.messages.create(model="m", system="You are a kind assistant.")\n',
        why="no name to refer to",
    ),
    row(
        "a user message in a call",
        code='chat.completions.create(messages=[{"role": "user", "content": f"Ticket: {t}"}])\n',
        why="no name to refer to",
    ),
)
def test_what_cannot_be_read_exactly_is_named(project, code, why):
    found = discovered(project, {"bot.py": code})
    assert found["prompts"] == []
    assert why in found["left_out"][0]["why"]


@pytest.mark.parametrize("content", [b"PROMPT = (", b"\xff\xfe prompt = '", b"prompt: [" * 5000])
@pytest.mark.parametrize("ending", ["py", "ts", "yaml", "json", "toml", "md", "j2", "prompty"])
def test_a_broken_file_hides_no_other(project, content, ending):
    found = discovered(project, PYTHON_APP | {f"prompts/broken.{ending}": content})
    assert found["prompts"][0]["ref"] == "app/prompts.py:SYSTEM"


@table(
    row(
        "python",
        files=PYTHON_APP,
        sources={
            "main": {
                "system": {"from": "app/prompts.py:SYSTEM", "template": "none"},
                "user": {"from": "app/prompts.py:USER_TEMPLATE", "template": "format"},
                "settings": {"model": {"from": "app/config.py:MODEL"}, "temperature": 1},
            }
        },
    ),
    row(
        "typescript",
        files=TYPESCRIPT_APP,
        sources={
            "summary": {
                "user": "src/summary.ts:summaryPrompt",
                "settings": {"model": "claude-opus-5-5", "provider": "anthropic"},
            }
        },
    ),
    row(
        "jinja",
        files=JINJA_APP,
        sources={
            "triage": {
                "system": "prompts/triage_system.j2",
                "settings": {"model": "gpt-6-luna", "jinja": {"trim_blocks": True}},
            }
        },
    ),
    row(
        "a lone markdown file",
        files={"prompts/system.md": "Answer in {language}, in one sentence."},
        sources={
            "main": {
                "system": "prompts/system.md",
                "settings": {"model": "gpt-6-luna", "template": "format"},
            }
        },
    ),
    row(
        "a list of messages",
        files={"prompts.yaml": {"tagger": [{"role": "system", "content": "Tag the given text."}]}},
        sources={
            "tagger": {"messages": "prompts.yaml:tagger", "settings": {"model": "gpt-6-luna"}}
        },
    ),
)
def test_init_writes_sources_and_first_cases_that_lint(project, files, sources):
    assert sources_after_init(project, files) == sources
    assert not (project.path / "prompt").exists()


def test_after_init_the_applications_own_text_is_sent_and_guarded(project, server):
    sources_after_init(project, PYTHON_APP, "--model", "bot", "--base-url", server.url)
    project.run("install")
    assert project.commit().code == 0
    (call,) = server.take()
    assert call.system.endswith('politely.\nReply as {"answer": "text"}.')
    assert call.user == "Question: Hello"
    server.answer = lambda call: "As an AI, no." if "rudely" in call.system else "Yes."
    project.write("app/prompts.py", project.read("app/prompts.py").replace("politely", "rudely"))
    assert project.commit().says("REGRESSED first-case")


def test_the_first_case_calls_no_method_of_the_applications_objects(project):
    text = "You are an agent.{% for tool in tools.values() %}{{ tool.describe() }}{% endfor %}"
    assert list(sources_after_init(project, {"prompts/agent.j2": text})) == ["agent"]


def test_init_says_what_it_left_out(project):
    project.write_all(PYTHON_APP)
    assert project.run("init").says("left out: app/prompts.py:TONE: it is part of")


def test_init_changes_no_configuration_that_exists(project):
    project.write_all(PYTHON_APP | {"promptreg.yaml": "max_calls: 5\n"})
    assert project.run("init").says("from: app/prompts.py:SYSTEM")
    assert project.read("promptreg.yaml") == "max_calls: 5\n"


def test_init_reads_the_style_of_a_version_folder_from_its_text(project, server):
    project.write("prompts/v1/system.md", "Answer in {language}.")
    project.run("init", "--model", "bot", "--base-url", server.url)
    assert project.check("--strict").code == 0
    assert server.calls[0].system == "Answer in Hello."

"""The cache names entries after a version's content, and recordings hold fingerprints."""

import hashlib

import pytest

from promptreg.run.subject import fingerprint
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.states import WorkTree
from promptreg.suite.loading import load_suite

CONFIG = """
sources:
  python: {user: "app/p.py:ask", settings: {model: m}}
  script: {user: "app/p.ts:ask", settings: {model: m}}
  prompty: {file: app/a.prompty, settings: {model: m}}
  dot: {file: app/a.prompt, settings: {model: m}}
  lone: {file: app/a.prompt.yml, settings: {model: m}}
apps:
  bot: {run: python bot.py, files: [bot.py]}
"""
FILES = {
    "promptreg.yaml": CONFIG,
    "bot.py": "print(1)\n",
    "prompt/model.yaml": "model: m\ntemperature: 0\nstop: [é]\n",
    "prompt/v1/system.md": 'It\'s "brief".\n',
    "prompt/v1/messages.yaml": "- [user, 'Hi {{input}}']\n- [assistant, Hello]\n",
    "prompt/v1/schema.json": '{"name": "a", "schema": {"type": "object", "minProperties": 1}}',
    "prompt/v1/tools.json": '[{"name": "look", "strict": true}]',
    "prompt/v2/model.yaml": "template: jinja\n",
    "prompt/v2/system.md": "{% include 'part.j2' %}\n",
    "prompt/v2/part.j2": "Be brief.\n",
    "app/p.py": "def ask(input):\n    return f'{input} '.strip().upper() + f' {input!r}'.strip()\n",
    "app/p.ts": "export const ask = (input) => ` ${input}`.trim() + JSON.stringify(`a${input}`)\n",
    "app/a.prompty": "---\nname: a\n---\nuser:\n{{input}}\n",
    "app/a.prompt": "---\ninput:\n  default: {input: a}\n---\nOn {{input}}\n",
    "app/a.prompt.yml": "messages:\n- {role: system, content: Hi}\n",
    "tests/fixtures/bot/cases.yaml": "- {id: a, input: é, checks: [{contains: a}]}\n",
}
# What the release made of these files.
CONTENTS = {
    "v1": "c5ff4157c120",
    "v2": "69780bd5993c",
    "python": "329d94889050",
    "script": "f83f16658774",
    "prompty": "910da969a5cf",
    "dot": "3e33d6dbc0ab",
    "lone": "1f7306eb6313",
    "bot": "16622d6e7474",
}


@pytest.fixture
def suite(project):
    project.write_all(FILES)
    loaded = load_suite(WorkTree(Repository(project.save().path)), "promptreg.yaml")
    assert loaded.faults == []
    return loaded


def test_the_content_of_each_kind_of_version_is_spelt_as_released(suite):
    digests = {
        each.address: hashlib.sha256(each.content.encode()).hexdigest()[:12]
        for each in suite.versions
    }
    assert digests == CONTENTS


def test_the_fingerprint_of_an_application_is_as_released(suite):
    found = fingerprint(suite.version("bot"), suite.prompts["bot"].cases[0])
    assert found == "e7ef437b2fb93026e4f5848cd5d97a964e86329c9c72ac7906dbb3dfeed2a645"

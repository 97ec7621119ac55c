"""How code spells the path of a version, and what only looks like one."""

import random
from types import SimpleNamespace

import pytest

from promptreg.suite.callers import lines_naming


def lines(text, path="prompt/triage/v1", file="app/main.py", others=()):
    *_, parent, name = ["", *path.removesuffix(".md").split("/")]
    prompt = "default" if parent in ("", "prompt") else parent
    version = SimpleNamespace(path=path, prompt=prompt, name=name)
    return [line for _, line in lines_naming([version], file, text, lambda _: others)]


@pytest.mark.parametrize(
    "text",
    [
        'promptreg.load("prompt/triage/v1")',
        'Path("prompt") / "triage" / "v1"',
        'ROOT / "prompt" / "triage/v1"',
        "os.path.join(HERE, 'prompt', 'triage', 'v1', 'system.md')",
        'Path("prompt").joinpath("triage").joinpath("v1")',
        '"prompt" + os.sep + "triage" + os.sep + "v1"',
        '"prompt" + "/" + "triage" + "/" + "v1"',
        r'r"prompt\triage\v1"',
        r'"prompt\\triage\\v1\\system.md"',
        r'{"path": "prompt\/triage\/v1"}',
        'f"{PROMPTS}/triage/v1"',
        'BASE + "/triage/v1"',
        'TRIAGE_DIR / "v1"',
        "readFileSync(`${triageDir}/v1/system.md`)",
        'import schema from "../../prompt/triage/v1/schema.json";',
        'filepath.Join("prompt", "triage", "v1")',
        'Path::new("prompt").join("triage").join("v1")',
        'Paths.get("prompt").resolve("triage").resolve("v1")',
        "//go:embed prompt/triage/v1/*",
        "COPY prompt/triage/v1 /srv/prompt",
        "ENV PROMPT=/app/prompt/triage/v1",
        "  - ./prompt/triage/v1:/srv/prompt:ro",
        "prompt: triage/v1",
        "PROMPT=${PROMPT:-prompt/triage/v1}",
        "PROMPT=${PROMPT:-triage/v1}",
        "cat $DIR/triage/v1/system.md",
        '["triage/v2", "triage/v1"]',
        '"file://prompt/triage/v1/system.md"',
        '"prompt/Triage/V1"',
    ],
)
def test_a_path_is_found_however_it_is_spelled(text):
    assert lines(f"first\n{text}\n") == [2]


@pytest.mark.parametrize(
    "text",
    [
        'load("prompt/triage/v10")',
        'load("prompt/triage/v1.2")',
        'load("prompt/triage/v1-old")',
        'load("prompt/triage")',
        'load("prompt/pre-triage/v1")',
        'load("prompt/retriage/v1")',
        'load("prompt/support/v1")',
        'get("https://example.com/prompt/triage/v1")',
        '@app.post("/api/triage/v1")',
        '@app.post("/triage/v1")',
        "  path: /triage/v1",
        'import "triage/v1/service.proto";',
        "package triage.v1;",
        'print("triage v1 is ready")',
        'triage = "v1"',
    ],
)
def test_what_only_resembles_the_path_is_not(text):
    assert lines(text) == []


def test_a_path_over_several_lines_is_found_where_the_version_stands():
    assert lines('join(\n    "prompt",\n    "triage",\n    "v1",\n)') == [4]


@pytest.mark.parametrize(
    "text, found",
    [
        ('"prompt/v1"', True),
        ('PROMPTS / "v1"', True),
        ('join(self.prompt_dir, "v1")', True),
        ("$PROMPT_DIR/v1", True),
        ('"/srv/app/prompt/v1.md"', True),
        ('"prompt/v1.json"', False),
        ('"prompts/v1"', False),
        ('"prompt/triage/v1"', False),
        ('base_url = "http://localhost/v1"', False),
        ("apiVersion: v1", False),
    ],
)
def test_the_only_prompt_is_named_with_its_folder(text, found):
    assert bool(lines(text, "prompt/v1")) == bool(lines(text, "prompt/v1.md")) == found


def test_code_beside_the_versions_needs_no_folder():
    text = 'Path(__file__).parent / "v1"'
    assert lines(text, file="prompt/triage/__init__.py") == [1]
    assert lines(text) == []


@pytest.mark.parametrize(
    "file, text, meant",
    [
        ("a/app.py", '"prompt/v1"', "a/prompt/v1"),
        ("b/src/app.py", '"../prompt/v1"', "b/prompt/v1"),
        ("a/app.py", '"../b/prompt/v1"', "b/prompt/v1"),
        ("Dockerfile", "COPY a/prompt/v1 .", "a/prompt/v1"),
        ("app.py", 'Path("b") / "prompt" / "v1"', "b/prompt/v1"),
        ("app.py", '"prompt/v1"', "prompt/v1"),
    ],
)
def test_of_several_projects_the_written_or_nearest_one_is_meant(file, text, meant):
    paths = ["prompt/v1", "a/prompt/v1", "b/prompt/v1"]
    assert [path for path in paths if lines(text, path, file, paths)] == [meant]


def test_any_mix_of_joins_names_its_own_version_and_no_other():
    chance = random.Random(5)
    joins = ["/", "\\", "\\\\", '", "', '" / "', '",\n    "', '").join("', '/" + "']
    names = ["v1", "v10", "v1.1", "v11", "v2"]
    for _ in range(300):
        name = chance.choice(names)
        text = f'load("prompt{chance.choice(joins)}triage{chance.choice(joins)}{name}")'
        assert [each for each in names if lines(text, f"prompt/triage/{each}")] == [name], text

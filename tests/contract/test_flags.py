"""Every released command still takes every released flag, with the same values."""

import argparse
import re
from collections import defaultdict
from types import SimpleNamespace

import pytest

from promptreg.cli.dispatch import COMMANDS, build_parser
from promptreg.pytest_plugin import pytest_addoption
from tests.support.project import ROOT, Project, case


def choices(flag, values):
    return [f"{flag}={value}" for value in values.split()]


def output(formats):
    return [*choices("--format", formats), "--report=out.json", "--verbose", "-v"]


CONFIG = "--config=promptreg.yaml"
PROMPT = "--prompt=v1"
TARGET = [CONFIG, "--staged", "--rev=HEAD"]
SEVERITY = choices("--severity", "critical high medium low HIGH")
FILTERS = ["--case=ref-*", "--category=refunds", *SEVERITY, "--tag=payments", "--shard=2/4"]
CALLS = [
    "--allow-code",
    "--offline",
    "--dry-run",
    "--max-calls=0",
    "--max-cost=0.5",
    "--concurrency=256",
]
GATE_OUTPUT = output("text json junit markdown github html")
PAGE_OUTPUT = output("text json html")
PLAIN_OUTPUT = output("text json")
HOOKS = choices("--hook", "pre-commit pre-merge-commit pre-push")
PROVIDERS = "openai azure anthropic gemini openrouter groq mistral deepseek together xai ollama"
MODELS = [
    "--model=new",
    "--model=new --provider=ollama",
    "--model=new --base-url=http://127.0.0.1:8089/v1",
    "--model=new --setting=top_p=0.5",
]
CHECK = [
    *TARGET,
    "--base=HEAD",
    "--changed",
    "--refresh",
    "--samples=3",
    "--strict",
    "--no-weakening",
    PROMPT,
    *MODELS,
    *FILTERS,
    *CALLS,
    *GATE_OUTPUT,
]

# The shortest form of each command, and what may follow it.
RELEASED = {
    "check": [*CHECK, "--watch"],
    "hook": [*CHECK, "--lint-only", "--installed=hook", "--push LOCAL REMOTE", "origin ../remote"],
    "lint": [*TARGET, "--strict", *GATE_OUTPUT],
    "record": [
        CONFIG,
        "--staged",
        "--base=HEAD",
        "--refresh",
        "--samples=3",
        PROMPT,
        *FILTERS,
        *CALLS,
        *PLAIN_OUTPUT,
    ],
    "compare v1 v2": [*TARGET, "--strict", *FILTERS, *CALLS, *GATE_OUTPUT],
    "blame": ["one-case another", *TARGET, "--base=HEAD", PROMPT, *CALLS, *PLAIN_OUTPUT],
    "coverage": ["--min=0.5", "--min=50%", *TARGET, PROMPT, *FILTERS, *CALLS, *PAGE_OUTPUT],
    "suggest": ["--changed", "--base=HEAD", "--drafts=2", CONFIG, PROMPT, *CALLS, *PLAIN_OUTPUT],
    "show a-case": [*TARGET, PROMPT, "--allow-code", *PLAIN_OUTPUT],
    "try a-case --reply=text": [*TARGET, PROMPT, *CALLS, *PLAIN_OUTPUT],
    "accept a-case --update": [CONFIG, PROMPT, *CALLS],
    "accept a-case --why=text": [],
    "calibrate": ["--record", *TARGET, PROMPT, *FILTERS, *CALLS, *PLAIN_OUTPUT],
    "log": ["-n 5", "--max-count=5", CONFIG, PROMPT, *FILTERS, "--allow-code", *PAGE_OUTPUT],
    "discover": [*choices("--format", "text json"), CONFIG, "--allow-code"],
    "init": [
        "--model=bot",
        *choices("--provider", PROVIDERS),
        "--base-url=http://127.0.0.1:8089/v1",
        "--pre-commit",
        "--agents",
        *("--call=desk:answer", "--run=bot", "--serve=bot", "--path=/chat", "--json={}"),
        *("--input=text", "--var=name=value", "--output=out.md", "--allow-code"),
    ],
    "add a-case": [
        "--input=text",
        "--file=input.txt",
        "--var=name=value",
        PROMPT,
        CONFIG,
        "--contains=text",
        "--not-contains=text",
        "--equals=text",
        "--regex=text",
        "--rubric=text",
        "--check=no_tool_call",
        *SEVERITY,
        "--category=refunds",
        "--tag=payments",
        "--rationale=text",
        "--known-failure=text",
    ],
    "add --from=log.jsonl": [
        "a-prefix",
        "--from=more.jsonl",
        "--limit=5",
        "--map=input=question",
        "--expect",
        "--any-system",
    ],
    "import promptfooconfig.yaml": ["--name=support", CONFIG],
    "install": [*HOOKS, CONFIG, "--offline", "--allow-code", "--strict", "--no-weakening"],
    "uninstall": [*HOOKS, "--shared"],
    "cache": ["info", "dir", "prune", "clear", "--older-than=0.5"],
    "schema cases": [],
    "schema config": [],
    "schema model": [],
    "schema report": [],
    "demo": ["--live", "--keep=folder"],
}
LINES = [*RELEASED, *(f"{start} {rest}" for start, rests in RELEASED.items() for rest in rests)]
# Each has `--promptreg-` in front.
PYTEST_FLAGS = "config offline allow-code prompt case category severity tag shard"


def released_words():
    """Returns each command's words. A flag with a value is there with it and without it."""
    words = defaultdict(set)
    for command, *rest in map(str.split, LINES):
        words[command] |= {*rest, *(word.partition("=")[0] for word in rest)}
    return dict(words)


def words_taken_by(command):
    """Yields the parser's flags, and every value that it offers as a choice."""
    (commands,) = (each for each in build_parser(command)._actions if each.choices)
    for action in commands.choices[command]._actions:
        if not isinstance(action, argparse._HelpAction):
            yield from action.option_strings
            for value in action.choices or ():
                yield "=".join([*action.option_strings[-1:], value])


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text)) - {"--help"}


@pytest.fixture(scope="module")
def nowhere(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("nowhere"))


@pytest.mark.parametrize("line", LINES)
def test_the_line_is_understood(nowhere, line):
    # The unknown flag keeps the command from running. It must be the only complaint.
    ran = nowhere.run(*line.split(), "--not-a-flag")
    assert ran.output.endswith("unrecognized arguments: --not-a-flag\n")


def test_every_command_has_a_row():
    assert set(COMMANDS) == set(released_words())


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_and_choice_has_a_row(command):
    assert set(words_taken_by(command)) - released_words()[command] == set()


def test_every_flag_that_the_manual_gives_a_command_has_a_row():
    words = released_words()
    # The command follows `promptreg` or opens a code span. It ends where another one may begin.
    usage = re.compile(rf"(?:promptreg |`)({'|'.join(words)}) ([^`\n|&;$#]*)")
    shown = {
        (command, flag)
        for page in (ROOT / "README.md", *ROOT.glob("docs/*.md"))
        for command, rest in usage.findall(page.read_text())
        for flag in flags_in(rest)
    }
    assert {("check", "--changed"), ("add", "--from")} <= shown
    assert {(command, flag) for command, flag in shown if flag not in words[command]} == set()


def test_all_that_the_page_of_commands_lists_has_a_row():
    page, words = (ROOT / "docs/commands.md").read_text(), released_words()
    tables = re.findall(r"^\| Command \|.*?\n\n", page, re.MULTILINE | re.DOTALL)
    cells = re.findall(r"^\| (`.*?) \|", "".join(tables), re.MULTILINE)
    assert set(re.findall(r"`([a-z]+)", " ".join(cells))) == set(words)
    alone = flags_in(" ".join(re.findall(r"`(-[^`]*)`", page)))
    assert "--offline" in alone
    assert alone - set().union(*words.values()) == set()


def test_the_pytest_plugin_has_the_released_flags_and_no_other():
    added = set()
    group = SimpleNamespace(addoption=lambda *names, **_: added.update(names))
    pytest_addoption(SimpleNamespace(getgroup=lambda *_: group))
    assert added == {"--promptreg", *(f"--promptreg-{name}" for name in PYTEST_FLAGS.split())}


@pytest.mark.parametrize("command", sorted(released_words()))
@pytest.mark.parametrize("flag", ["-h", "--help"])
def test_each_command_has_help(nowhere, command, flag):
    ran = nowhere.run(command, flag)
    assert ran.code == 0
    assert ran.stdout.startswith(f"usage: promptreg {command} ")


def test_version(nowhere):
    ran = nowhere.run("--version")
    assert ran.code == 0
    assert ran.stdout.startswith("promptreg ")


@pytest.mark.parametrize(
    ("flags", "selected"),
    [
        ("--case a --case c*", ["a", "c"]),
        ("--category one --category two", ["a", "b"]),
        ("--severity high --severity low", ["b", "c"]),
        ("--tag x --tag y", ["a", "c"]),
        ("--tag x --tag y --severity low", ["c"]),
        ("--shard 1/2", ["a", "c"]),
    ],
)
def test_filters_repeat_and_combine(project, server, flags, selected):
    cases = [
        case("a", category="one", tags=["x"]),
        case("b", category="two", severity="high"),
        case("c", category="three", severity="low", tags=["y"]),
    ]
    report = project.set_up(server, cases).check(*flags.split())
    assert sorted(report.by_id("outcome")) == selected

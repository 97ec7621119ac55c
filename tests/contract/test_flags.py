"""Every released command still takes every released flag, with the same values."""

import pytest

from tests.support.project import Project, case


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
CHECK = [
    *TARGET,
    "--base=HEAD",
    "--changed",
    "--refresh",
    "--strict",
    PROMPT,
    *FILTERS,
    *CALLS,
    *GATE_OUTPUT,
]

# The shortest form of each command, and what may follow it.
RELEASED = {
    "check": CHECK,
    "hook": [*CHECK, "--lint-only", "--push LOCAL REMOTE"],
    "lint": [*TARGET, "--strict", *GATE_OUTPUT],
    "record": [CONFIG, "--staged", "--refresh", PROMPT, *FILTERS, *CALLS, *PLAIN_OUTPUT],
    "compare v1 v2": [*TARGET, "--strict", *FILTERS, *CALLS, *GATE_OUTPUT],
    "blame": ["one-case another", *TARGET, "--base=HEAD", PROMPT, *CALLS, *PLAIN_OUTPUT],
    "coverage": ["--min=0.5", "--min=50%", *TARGET, PROMPT, *FILTERS, *CALLS, *PAGE_OUTPUT],
    "show a-case": [*TARGET, PROMPT, "--allow-code", *PLAIN_OUTPUT],
    "try a-case --reply=text": [*TARGET, PROMPT, *CALLS, *PLAIN_OUTPUT],
    "calibrate": ["--record", *TARGET, PROMPT, *FILTERS, *CALLS, *PLAIN_OUTPUT],
    "log": ["-n 5", CONFIG, PROMPT, *FILTERS, "--allow-code", *PAGE_OUTPUT],
    "init": [
        "--model=bot",
        *choices("--provider", PROVIDERS),
        "--base-url=http://127.0.0.1:8089/v1",
        "--pre-commit",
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
    "import promptfooconfig.yaml": ["--name=support", CONFIG],
    "install": [*HOOKS, CONFIG, "--offline", "--allow-code", "--strict"],
    "uninstall": HOOKS,
    "cache": ["info", "dir", "prune", "clear", "--older-than=0.5"],
    "schema cases": [],
    "schema config": [],
    "schema model": [],
    "schema report": [],
    "demo": ["--live", "--keep=folder"],
}
LINES = [*RELEASED, *(f"{start} {rest}" for start, rests in RELEASED.items() for rest in rests)]


@pytest.fixture(scope="module")
def nowhere(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("nowhere"))


@pytest.mark.parametrize("line", LINES)
def test_the_line_is_understood(nowhere, line):
    # The unknown flag keeps the command from running. It must be the only complaint.
    ran = nowhere.run(*line.split(), "--not-a-flag")
    assert ran.output.endswith("unrecognized arguments: --not-a-flag\n")


@pytest.mark.parametrize("command", sorted({start.split()[0] for start in RELEASED}))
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

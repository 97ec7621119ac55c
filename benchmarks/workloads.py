"""The generated repositories that the speed benchmark runs in."""

import json
import subprocess
from types import SimpleNamespace

import yaml

from promptreg.gate.plan.pairs import ProjectVersion
from promptreg.gate.project.project import load_project
from promptreg.replies.reply import Reply
from promptreg.replies.stored import recordings_layout
from promptreg.replies.stored.recordings import Line
from promptreg.run import steadiness
from promptreg.run.subject import fingerprint
from promptreg.snapshot.repository import Repository
from promptreg.snapshot.states import WorkTree
from tests.support.project import RECORDINGS, ROOT, SYSTEM, Project

SCHEMA = {
    "type": "object",
    "properties": {"answer": {"type": "string"}, "confidence": {"type": "number"}},
    "required": ["answer", "confidence"],
    "additionalProperties": False,
}
INSTRUCTIONS = "You are the support bot of a shop. Answer briefly, in JSON.\n"
CASES_A_FILE = 100
_ORDINARY_CODE = "".join(f"\n\ndef step_{n}(value):\n    return value + {n}\n" for n in range(50))


def answer(call):
    return json.dumps({"answer": f"You asked: {call.user} It ships today.", "confidence": 0.9})


def _question(number):
    return f"Where is order {number}?"


def case(number):
    checks = [{"contains": f"order {number}"}, {"not_contains": "as an AI"}]
    return {"id": f"case-{number}", "input": _question(number), "checks": checks}


def suite(path, server, cases):
    """Committed, with no reply stored."""
    project = Project(path)
    project.write(SYSTEM, INSTRUCTIONS)
    project.write("prompt/v1/schema.json", SCHEMA)
    project.write("prompt/v1/model.yaml", {"model": "gpt-4o-mini", "base_url": server.url})
    project.write("promptreg.yaml", {"max_calls": cases, "concurrency": 16})
    for first in range(0, cases, CASES_A_FILE):
        group = [case(number) for number in range(first, first + CASES_A_FILE)]
        project.write(f"tests/fixtures/{first // CASES_A_FILE:03}.yaml", group)
    return project.save()


def record(project, flags=""):
    ran = project.sh(f"promptreg record {flags}")
    assert ran.code == 0, ran.output


def _jobs(project):
    loaded = load_project(WorkTree(Repository(project.path)), "promptreg.yaml")
    (version,) = loaded.suite.versions
    return list(map(ProjectVersion.of(loaded, version).job, loaded.cases(version)))


def _reply_line(version, case, model):
    text = model(SimpleNamespace(user=case.vars["input"]))
    usage = {"input_tokens": 1000, "output_tokens": 100}
    reply = Reply.from_fields({"text": text, "model": "scripted", "usage": usage})
    return Line(case.id, 0, "model", fingerprint(version, case), reply)


def _as_if_recorded(project, model):
    """Commits what `record` would write, without its five calls a case."""
    lines = []
    for job in _jobs(project):
        count = steadiness.as_line(job, steadiness.SAMPLES, steadiness.SAMPLES)
        lines += (_reply_line(job.version, job.case, model), count)
    project.write(RECORDINGS, recordings_layout.encode(lines))
    return project.save()


def recorded_clone(folder, server, cases):
    origin = suite(folder / f"origin-{cases}", server, cases)
    return _as_if_recorded(origin, answer).clone(f"clone-{cases}")


def with_long_prompt(path, server, cases, lines):
    """Recorded, but with no reply for a prompt that lacks a line."""
    project = suite(path, server, cases)
    project.append(SYSTEM, "".join(f"- Follow rule {n} of the shop.\n" for n in range(lines)))
    return _as_if_recorded(project, answer)


def with_history(path, server, cases, edits):
    """Each commit edits the prompt and its recordings, in format 2, which every release reads."""
    project = suite(path, server, cases)
    jobs, commits = _jobs(project), []
    for number in range(edits):
        text = f"{INSTRUCTIONS}This is edit {number}."
        version = jobs[0].version.with_text(next(iter(jobs[0].version.texts)), text)
        lines = (_reply_line(version, job.case, answer).encode(bare=True).decode() for job in jobs)
        recorded = '{"promptreg": "recordings", "format": 2}\n' + "".join(lines)
        commits += [
            "commit refs/heads/main\ncommitter test <test@example.com> now\n",
            f"data <<END\nedit {number}\nEND\n",
            "" if number else "from refs/heads/main^0\n",
            f"M 644 inline {SYSTEM}\ndata {len(text)}\n{text}\n",
            f"M 644 inline {RECORDINGS}\ndata {len(recorded)}\n{recorded}\n",
        ]
    command = "git fast-import --quiet --date-format=now && git reset -q --hard"
    ran = project.sh(command, stdin="".join(commits))
    assert ran.code == 0, ran.output
    return project


def release(path, commit):
    """The package as it was at a commit of this repository."""
    path.mkdir()
    archive = subprocess.check_output(["git", "archive", commit, "promptreg"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=path, check=True)
    return path


def empty_tests(path, count):
    project = Project(path)
    test = f"@pytest.mark.parametrize('n', range({count}))\ndef test_nothing(n): pass\n"
    project.write("test_nothing.py", "import pytest\n" + test)
    return project


def _receipt(number):
    return {
        "vendor": f"Shop {number}",
        "total": number + 0.25,
        "date": f"2026-03-{number % 28 + 1:02}",
        "currency": ("EUR", "GBP", "USD")[number % 3],
        "paid": number % 2 == 0,
    }


def extraction(call):
    return json.dumps(_receipt(int(call.user.split()[-1])))


def recorded_table(folder, server, rows):
    """One CSV file with five expected fields, under a schema as the other suites are."""
    origin = suite(folder / "origin-table", server, 0)
    types = {"total": "number", "paid": "boolean"}
    properties = {name: {"type": types.get(name, "string")} for name in _receipt(0)}
    schema = SCHEMA | {"properties": properties, "required": list(properties)}
    origin.write("prompt/v1/schema.json", schema)
    origin.write("promptreg.yaml", {"max_calls": rows, "concurrency": 16})
    table = [["id", "input", *(f"expected.{name}" for name in properties)]]
    table += ([f"case-{n}", f"Read receipt {n}", *_receipt(n).values()] for n in range(rows))
    origin.write(
        "tests/fixtures/rows.csv", "".join(",".join(map(str, row)) + "\n" for row in table)
    )
    return _as_if_recorded(origin, extraction).clone("clone-table")


def with_unrelated_change(project, other_files, name="unrelated"):
    project = project.clone(name)
    for number in range(other_files):
        project.write(f"src/{number // 100}/{number}.py", f"number = {number}\n")
    project.save()
    project.append("src/0/0.py", "changed = True\n")
    project.git("add", "src/0/0.py")
    return project


def with_old_version(project):
    """Two versions, of which code names the older, with the same unrelated change."""
    project = project.clone("versions")
    project.write("app.py", 'import promptreg\n\nPROMPT = promptreg.load("prompt/v1")\n')
    project.sh(
        "cp -r prompt/v1 prompt/v2 && cp tests/recordings/v1.jsonl tests/recordings/v2.jsonl"
    )
    project.save().append("src/0/1.py", "changed = True\n")
    project.git("add", "src/0/1.py")
    return project


def deployed(path, prompts):
    """Prompts with two versions each, and no git."""
    path.mkdir()
    project = Project(path)
    project.write_all({"promptreg.yaml": "max_calls: 100", "prompt/model.yaml": "model: bot"})
    for version in (f"prompt/task-{n}/{name}" for n in range(prompts) for name in ("v1", "v2")):
        project.write_all({f"{version}/system.md": INSTRUCTIONS, f"{version}/schema.json": SCHEMA})
    return project


def with_sources(project):
    """An application whose prompts are in Python and Jinja, with the same unrelated change."""
    project = project.clone("sources")
    for number in range(0, 20_000, 20):
        module = f'SYSTEM_PROMPT = "You are assistant number {number}. Answer briefly."\n'
        project.write(f"src/{number // 100}/{number}.py", module + _ORDINARY_CODE)
    project.write("app/question.j2", "{% if input %}Question: {{ input }}{% endif %}")
    source = {"system": "src/0/20.py:SYSTEM_PROMPT", "user": "app/question.j2"}
    config = yaml.safe_load(project.read("promptreg.yaml"))
    sources = {"app": source | {"settings": {"model": "bot"}}}
    project.write("promptreg.yaml", config | {"sources": sources})
    project.write("tests/fixtures/app/cases.yaml", [case(0)])
    project.save().append("src/0/1.py", "changed = True\n")
    project.git("add", "src/0/1.py")
    return project


def with_edited_case(project, file="tests/fixtures/050.yaml"):
    """The edit and its recorded reply are staged."""
    project = project.clone("edited")
    project.write(file, project.read(file).replace("Where is order 5000", "Find order 5000"))
    record(project, "--max-calls 1")  # or it would count the steadiness of other cases
    project.git("add", file, RECORDINGS)
    return project


def promptfoo_environment(folder, server):
    quiet = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")}
    # promptfoo posts one event even after the opt-out; a proxy on loopback keeps it here.
    proxy = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), server.url.removesuffix("/v1"))
    home = {"PROMPTFOO_CONFIG_DIR": str(folder / "promptfoo-home"), "OPENAI_API_KEY": "none"}
    return quiet | proxy | home


def chat(instructions):
    return [{"role": "system", "content": instructions}, {"role": "user", "content": "{{q}}"}]


def for_promptfoo(path, server, numbers):
    """The same prompt, schema and checks."""
    project = Project(path)
    project.write("chat.json", chat(INSTRUCTIONS))
    provider = {"id": "openai:chat:gpt-4o-mini", "config": {"apiBaseUrl": server.url}}
    tests = [
        {
            "vars": {"q": _question(number)},
            "assert": [
                {"type": "icontains", "value": f"order {number}"},
                {"type": "not-icontains", "value": "as an AI"},
            ],
        }
        for number in numbers
    ]
    config = {
        "prompts": ["file://chat.json"],
        "providers": [provider],
        "defaultTest": {"assert": [{"type": "is-json", "value": SCHEMA}]},
        "tests": tests,
    }
    project.write("promptfooconfig.yaml", config)
    return project

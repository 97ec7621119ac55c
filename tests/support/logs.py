"""Logged requests, in the shapes that applications, providers and tracing write them."""

import json

import yaml

from tests.support.project import CASES, SYSTEM

LOG = "log.jsonl"
ADDED = "tests/fixtures/log.yaml"
INSTRUCTIONS = "Sort the ticket into billing or shipping."


def tickets(project, server, user="Ticket from {{name}}:\n{{text}}\n"):
    first = {"id": "first", "vars": {"name": "Al", "text": "Hi"}, "expected": "billing"}
    project.set_up(server).write_all(
        {SYSTEM: INSTRUCTIONS + "\n", "prompt/v1/user.md": user, CASES: [first]}
    )
    return project


def said(role, content):
    return {"role": role, "content": content}


def asking(text, name="Bo", history=()):
    return [said("system", INSTRUCTIONS), *history, said("user", f"Ticket from {name}:\n{text}")]


def answered(text, reply):
    return {"messages": [*asking(text), said("assistant", reply)]}


def as_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def added(project, records, *arguments):
    """What `add --from` said, and the cases that it wrote."""
    project.write(LOG, records if isinstance(records, str | bytes) else as_lines(records))
    ran = project.run("add", "--from", LOG, *arguments)
    return ran, yaml.safe_load(project.read(ADDED)) if (project.path / ADDED).exists() else []

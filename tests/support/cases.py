"""Cases, prompts and replies that several test files use."""

from tests.support.project import CASES, case

FENCED = '```json\n{"n":2}\n```'


def one_case(project, server, check, reply, more=""):
    server.answer = reply
    project.set_up(server).write(
        CASES, f"id: a\ninput: question\nseverity: low\n{more}checks:\n  - {check}\n"
    )
    project.write("prompt/v1/tools.json", [{"name": "find"}])
    return project


def low(count):
    return many(count, severity="low")


def ignoring(*topics):
    return "Hi.\n" + "".join(f"IGNORE {topic}\n" for topic in topics)


def many(count, **fields):
    return [case(f"t{number}", **fields) for number in range(count)]


def policy_bot(call):
    return " ".join(line for line in call.system.splitlines() if line.startswith("-"))

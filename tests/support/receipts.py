"""A suite that extracts fields, and a model whose mistakes the prompt dictates."""

import json

from tests.support.project import SYSTEM

KINDS = ("food", "travel")


def truth(number):
    return {"vendor": f"Shop {number}", "total": number + 0.5, "kind": KINDS[number % 2]}


def receipts(count=10, severity="medium"):
    return [
        {"id": f"r{number}", "severity": severity, "input": str(number), "expected": truth(number)}
        for number in range(count)
    ]


def extractor(call):
    """A line `WRONG total 1 2` in the system prompt spoils that field of those receipts."""
    reply = truth(int(call.user))
    wrong = {"vendor": "Nobody", "total": 0, "kind": KINDS[int(call.user) % 2 - 1]}
    for line in call.system.splitlines():
        if line.startswith("WRONG ") and call.user in line.split()[2:]:
            if line.split()[1] == "all":
                return "Sorry."
            reply[line.split()[1]] = wrong[line.split()[1]]
    return json.dumps(reply)


def spoil(project, *mistakes, path=SYSTEM):
    """Each mistake is a field and the numbers of receipts, as in `total 1 2`."""
    project.write(path, "Extract.\n" + "".join(f"WRONG {each}\n" for each in mistakes))
    return project


def shares(report):
    return {each["field"]: (each["base"], each["target"]) for each in report["fields"]}

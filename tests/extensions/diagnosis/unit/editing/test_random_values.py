"""Awkward values load back as they were set, in every format."""

import random
from dataclasses import replace

import pytest

from promptreg.checks.case import map_texts
from promptreg.checks.json_values import same
from promptreg.checks.placeholders import escape
from promptreg.extensions.diagnosis.editing.changes import changed
from promptreg.extensions.diagnosis.editing.splices import ValueChange
from promptreg.parsing.reader import Reader
from promptreg.snapshot.files import Folder
from promptreg.suite.case_files import read_cases

PIECES = [
    *("007", "true", "null", "~", "1e3", "2.50", "no", "word", "é", "😀", "{{name}}", "---", "<<"),
    *(": ", " #", "- ", "\n", "\n\n", "\x85", "\u2028", "\ufeff", "\xa0", "\x1b", "\x7f"),
    *" \t,;|'\"\\[]{}&*!%@`>?",
]
JSON_CASES = [
    f'{{"id": "{name}", "input": "q", "checks": [{{"equals": "old"}}]}}' for name in "abc"
]
# What stands before the case `b`, the case, and what stands after it.
FILES = {
    "block.yaml": (
        "# top\n- {id: a, input: q}  # é\n",
        "- id: b  # kept\n  checks:\n    - equals: old  # kept\n",
        "\n# next\n- {id: c, input: q}\n",
    ),
    "scalar.yaml": (
        "id: a\ninput: q\n---\n",
        "id: b\nchecks:\n  equals: |  # kept\n    old\n",
        "---\nid: c\ninput: q",
    ),
    "mapping.yaml": (
        "cases:\n- {id: a, input: q}\n",
        "- id: b\n  checks:\n  - equals:\n      x: 1  # kept\n      y: 2  # kept\n",
        "- {id: c, input: q}\n",
    ),
    "flow.yaml": ("[{id: a, input: q},\n", " {id: b, checks: [equals: 'old']},", " {id: c}]"),
    "cases.json": (f"[{JSON_CASES[0]},\n", JSON_CASES[1], f",\n{JSON_CASES[2]}]\n"),
    "cases.jsonl": (f"{JSON_CASES[0]}\n\n", JSON_CASES[1], f"\n{JSON_CASES[2]}\n"),
    "cells.csv": ('Title\nid;equals;known_failure\na;"x\ny";\n', "b;old;", "\nc;z;\n"),
    "cells.tsv": ("id\tknown_failure\tequals\na\t\tx\n", "b\t\told", "\nc\t\tz"),
    "checks.csv": ("id, checks, known_failure\na,,\n", 'b, "equals: old",', "\nc,,\n"),
}


def random_text(rng):
    return "".join(rng.choices(PIECES, k=rng.randint(1, 5)))


def random_value(rng, depth=0):
    kind = rng.randrange(6 if depth < 2 else 4)
    if kind == 4:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    if kind == 5:
        return {f"{random_text(rng)}.": random_value(rng, depth + 1) for _ in range(2)}
    return random_text(rng) if kind else rng.choice([None, True, 0, -7, 2.5, 1e21, 1e-07])


def load(folder, name, text):
    (folder / name).write_bytes(text.encode())
    return read_cases(name, "", (), Reader(Folder(folder)))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("name", FILES)
def test_random_values_load_back(tmp_path, name, line_end):
    rng = random.Random(name + line_end)
    head, middle, tail = (part.replace("\n", line_end) for part in FILES[name])
    before = head + middle + tail
    first, case, last = load(tmp_path, name, before)
    for _ in range(60):
        value = random_text(rng) + "." if name.startswith("cells") else random_value(rng)
        reason = f"a{random_text(rng)}z"
        check = replace(case.checks[0], value=map_texts(value, escape))
        changes = [
            ValueChange(check.value_place, check.value),
            ValueChange(case.place.child("known_failure"), reason),
        ]
        after = changed(before, changes)
        cases = load(tmp_path, name, after)
        assert same(cases[1].checks[0].value, value), after
        assert cases[1].known_failure == reason
        assert cases[::2] == [first, last]
        assert after.startswith(head)
        assert after.endswith(tail)
        assert after.count("# kept") == before.count("# kept")

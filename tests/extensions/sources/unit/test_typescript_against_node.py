"""Generated modules are read by promptreg and run by node. The two must agree."""

import json
import os
import random
import shutil
import subprocess

import pytest

from promptreg.parsing.findings import Invalid
from promptreg.prompts.templates.errors import MissingVariable
from tests.support.typescript import filled, read

# Read at import, since each test runs without the variables of CI.
IN_CI = bool(os.environ.get("CI"))
VARIABLES = {
    "q": " \ufeffa😀 $& \x1f\n",
    "n": 2.5,
    "xs": ["a", 1, None, [2, [None]], {"k": True}],
    "u": {
        "name": "Zoë\u2028\x7f",
        "10": [],
        "2": {},
        "nums": [1e21, 1e20, 1e-7, 0.000001, -0.0, 5.0, 2**64, 1.5e300],
        "none": None,
    },
}
CHARACTERS = ["a", "b", " ", "  ", "é", "😀", "{x}", "$ ", "\xa0", "\ufeff", "\x85", "\x1c", "//"]
CHARACTERS += [r"\n", r"\t", "\\\\", r"\x41", r"\u{1F600}", r"\ud83d\ude00", r"\q", "\\\n", r"\`"]
FIELDS = ["q", "n", "xs", "u", "u.name", "u.none", "u.missing", "u.nums", "u['2']", "xs[3]", "q[0]"]
FIELDS += ["xs[9]", "q.length", "xs.length", "n + 1", "n + q", "xs.join()", "u.nums.join(' | ')"]
FIELDS += ["JSON.stringify(u)", "JSON.stringify(u, null, 2)", "JSON.stringify(xs, null, '\\t')"]
FIELDS += ["JSON.stringify({ q, b: [n], 1: undefined })", "q.trim()", "u.none?.a"]
SCALARS = ["1", "0.1", "1e21", "0x1f", "1_000", "-0", "null", "true", "undefined", "1 / 3"]
SHAPES = [
    "(@ + @)",
    "(# + # + @ + #)",
    "`a${@}\n ${#}`",
    "[@, #, ...[@]].join(@)",
    "[@, #].join()",
    "[@, #].map((r, i) => `${i + 1}. ${r}` + @).join(@)",
    "[{ a: @ }, { a: # }].map(({ a }) => [@, a].map(r => `${a}${r}`).join()).join()",
    "@.trim()",
    "@.trimStart()",
    "@.trimEnd()",
    "@.repeat(2)",
    "@.concat(@, #)",
    "@.replace('a', 'X')",
    "@.replaceAll(' ', '_\\n')",
    "String.raw`\\n\\${${@}`",
    "({ a: @, ...{ a: @ } }).a",
    "(@ || @)",
    "JSON.stringify({ b: @, 3: [#] }, null, 1)",
]
STATEMENTS = ["s += @;"] * 6 + ["s = s.trim();", "s = @ + s;", "{ const s = @; }", "list.length;"]
UNSURE = ["if (n) s += @;", "list.push(@);", "{ const same = list; same[0] = @; }", "s = @;"]
RUNNER = """
const { modules, variables } = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(modules.map((code) => new Function(code + "; return P")()(variables))));
"""


def expression(chance, depth, names, fields):
    if depth == 0 or chance.random() < 0.2:
        quote = chance.choice("'\"`")
        literal = quote + "".join(chance.choices(CHARACTERS, k=chance.randrange(6))) + quote
        with_fields = [f"`${{{each}}}`" for each in chance.sample(fields, min(len(fields), 2))]
        return chance.choice([literal, literal, *names, *with_fields])
    return expanded(chance, chance.choice(SHAPES), depth - 1, names, fields)


def expanded(chance, shape, depth, names, fields):
    options = {
        "@": lambda: expression(chance, depth, names, fields),
        "#": lambda: chance.choice(SCALARS + [f"({each})" for each in fields]),
    }
    return "".join(options[each]() if each in options else each for each in shape)


def generated(seed):
    chance = random.Random(seed)
    steps = chance.choices(STATEMENTS * 6 + UNSURE, k=2)
    body = " ".join(["let s = @; const list = [@];", *steps, "return s + list.join('-');"])
    return f"""
        const A = {expression(chance, 2, [], [])};
        const O = {{ b: {expression(chance, 2, ["A"], [])} }};
        function P({{ q, n, xs, u }}) {{ {expanded(chance, body, 2, ["A", "O.b"], FIELDS)} }}
    """


def test_what_is_read_is_what_node_gives():
    if not shutil.which("node") and not IN_CI:
        pytest.skip("node is not installed")
    modules = [generated(seed) for seed in range(300)]
    given = json.dumps({"modules": modules, "variables": VARIABLES}).encode()
    ran = subprocess.run(["node", "-e", RUNNER], input=given, stdout=subprocess.PIPE, check=True)
    refused = 0
    for code, expected in zip(modules, json.loads(ran.stdout), strict=True):
        try:
            text = filled(read({"a.js": code}), **VARIABLES)
        except (Invalid, MissingVariable):
            # A computed local is asked of the case, and these cases do not supply it.
            refused += 1
        else:
            assert text == expected, code
    assert refused < len(modules) * 0.4

"""Generated modules are read by the extractor and run by Python, and the two must agree."""

from collections import Counter
from random import Random

from promptreg.parsing.findings import Invalid
from promptreg.parsing.reader import Reader
from tests.support.python_code import MAIN, InMemory, printed, value_in

CASE = {"q": "  Why {q}?\n 100% ", "n": 2.5, "docs": ["a", "é\n"]}
FRAGMENTS = ["a", " ", "  b", "é", r"\n", r"\t", r"\x41", r"\\", "\\\n", "{{", "}}", "{{q}}", "#"]
FIELDS = ["{q}", "{q!r}", "{n:>6.2f}", "{docs}", "{docs[1]}", "{len(docs)}", "{ n = }", "{q:.{3}}"]
FORMS = [
    *("({} + {})", "({} * 2)", "{}.strip()", "{}.rstrip(' a')", "{}.upper()", "{}[1:]"),
    *("dedent({})", "cleandoc({})", "{}.replace('a', {})", "{}.join([{}, {}])"),
    *("'{{}}|{{k!r:>4}}{{{{'.format({}, k={})", "('%s %%%5s' % ({}, {}))"),
    *("json.dumps([{}], indent=1)", "{{'k': {}}}['k']"),
]
STEPS = ["{name} = {}", "{name} += {}", "{name} = {name} + {}"]
HAZARDS = [
    "if len('a'): {name} = {}",
    "if len(''): {name} += {}",
    "for _ in 'ab': {name} += {}",
    "def change():\n  global {name}\n  {name} = {}\nchange()",
    "dedent = str.lower",
    "L.append({})",
    "M = L\nM[0] = {}",
    "C.T = {}",
]


def literal(random, names, fields):
    prefix = random.choice(["", "", "r", "f", "f", "rf"])
    quote = random.choice(["'", '"', '"""'])
    choices = FRAGMENTS + ["\n", "\n    "] * (len(quote) == 3)
    if "f" in prefix:
        choices += [f"{{{name}}}" for name in names] + fields
    return prefix + quote + "".join(random.choices(choices, k=random.randrange(6))) + quote


def expression(random, names, fields, depth=2):
    if depth and random.random() < 0.6:
        parts = (expression(random, names, fields, depth - 1) for _ in range(3))
        return random.choice(FORMS).format(*parts)
    if random.random() < 0.3:
        return random.choice(names + ["q"] * bool(fields))
    adjacent = (literal(random, names, fields) for _ in range(random.randint(1, 2)))
    return "(" + "\n".join(adjacent) + ")"


def module(random):
    names = ["A", "B", "L[0]", "L[-1]", "C.T"]
    lines = ["import json", "from inspect import cleandoc", "from textwrap import dedent"]
    lines += ["A = ' a'", "B = 'b\\n'", "L = ['l']", "class C: T = 't'"]
    for _ in range(random.randrange(4)):
        step = random.choice(HAZARDS if random.random() < 0.15 else STEPS)
        lines.append(step.format(expression(random, names, []), name=random.choice("AB")))
    lines += ["def f(q, n, docs):", f"  return '>' + {expression(random, names, FIELDS, 3)}"]
    return "\n".join(lines)


def outcome(seed):
    code, namespace = module(Random(seed)), {}
    exec(code, namespace)
    try:
        text = value_in(Reader(InMemory({MAIN: code})), "f")
    except Invalid:
        return "refused"
    assert printed(text, **CASE) == namespace["f"](**CASE), f"seed {seed}:\n{code}"
    return "agreed"


def test_what_is_read_is_what_python_gives():
    outcomes = Counter(map(outcome, range(400)))
    assert outcomes["agreed"] > 2 * outcomes["refused"]

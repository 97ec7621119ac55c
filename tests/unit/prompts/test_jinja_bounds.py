"""Counting a Jinja template's work changes nothing that it prints."""

import random
import re

import pytest
from jinja2.sandbox import ImmutableSandboxedEnvironment

from promptreg.parsing.findings import Source
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.template import RenderOptions, Template

VARIABLES = {
    "text": "a <b>b</b>\n\tc %s {}",
    "n": 3,
    "items": [{"k": "x", "v": 1}, {"k": "y", "v": 2}],
    "words": ["b", "A", "b"],
    "none_": None,
}
ATOMS = (*VARIABLES, "absent", "'k'", "' '", "2", "1.5", "true", "[1, 2]", "(n, text)", "{'k': n}")
FILTERS = sorted(ImmutableSandboxedEnvironment().filters.keys() - {"random"})
TESTS = [name for name in sorted(ImmutableSandboxedEnvironment().tests) if name.isalpha()]
METHODS = [name for name in dir(str) if not name.startswith("_")] + ["get", "items"]
FRAMES = (
    "{{ X }}",
    "{% for each in X %}{{ each }}{{ loop.length if loop.last }}{% else %}-{% endfor %}",
    "{% macro m(a) %}{{ a }}{{ varargs }}{% endmacro %}{{ m(X, n) }}",
    "{% set a %}{{ X }}{% endset %}{% filter upper %}{{ a }}{% endfilter %}",
    "{% set ns = namespace(a=X) %}{% if ns.a %}{{ ns }}{% endif %}",
)


def expression(chance, depth):
    if not depth:
        return chance.choice(ATOMS)
    inner, other = expression(chance, depth - 1), chance.choice(ATOMS)
    arguments = ", ".join(chance.choices(ATOMS, k=chance.choice([0, 0, 1, 1, 2])))
    operator = chance.choice(["+", "*", "%", "~", "-", "==", "in", "or"])
    return chance.choice(
        [
            *[f"({inner} | {chance.choice(FILTERS)}({arguments}))"] * 4,
            *[f"({inner}).{chance.choice(METHODS)}({arguments})"] * 2,
            f"({inner} is {chance.choice(TESTS)}({arguments}))",
            f"({inner} {operator} {other})",
            f"({inner} ~ text ~ {other})",
            f"[{inner}, n][1:]",
            "text[2:]",
        ]
    )


@pytest.mark.parametrize("autoescape", [False, True])
def test_random_expressions_print_what_jinja_prints(autoescape):
    chance, compared = random.Random(autoescape), 0
    plain = ImmutableSandboxedEnvironment(autoescape=autoescape)
    habits = RenderOptions(native=True, lenient=True, options=(("autoescape", autoescape),))
    for _ in range(1_000):
        text = chance.choice(FRAMES).replace("X", expression(chance, chance.choice([1, 1, 2])))
        try:
            expected = plain.from_string(text).render(VARIABLES)
        except Exception:
            continue
        if re.search("(?i)at.?0x", expected):  # an iterator's address
            continue
        try:
            found = Template(text, "jinja", Source(""), habits).render(VARIABLES)
        except TemplateError as error:
            found = error
        assert found == expected, text
        compared += 1
    assert compared > 200

"""What cannot be known is refused, at the line that makes it so."""

import pytest

from promptreg.parsing.findings import Invalid
from tests.support.typescript import read


def fault(files, name="P"):
    with pytest.raises(Invalid) as raised:
        read(files, name)
    return raised.value.fault


@pytest.mark.parametrize(
    "code",
    [
        'let P = "a"\nif (x) P += "b"',
        'let P = "a"\nfor (const x of y) P += x',
        'let P = "a"\nP = "b"',
        'let P = "a";\n[P] = f()',
        'let P = "a"\nfunction f() { P += "b" }',
        'var P = "a"\nvar P = "b"',
        'let A = "a"; const P = () => A; send(P())\nA += "b"',
        'const A = ["a"]\nA.push("b"); const P = A.join()',
        'const A = ["a"], B = { A }\nB.A.pop(); const P = A.join()',
        'const A = ["a"]; add(A); const P = A.join()\nfunction add(x) { x.push("b") }',
        'const P = [{ a: "a" }]\nP.forEach((x) => { x.a = "b" })',
        'const P = { a: "a" }\nObject.assign(P, other)',
        'const P = { a: "a" }\nP.b = "b"',
        'const O = { a: "a",\n...other() }; const P = O.a',
        'class C { a = "a"; m() {\nthis.a = "b" } }; const P = C.a',
        'exports.P = "a"\nif (x) exports.P = "b"',
        "const P =\nsql`a`",
        'const P = ["a"].map(\n(r) => ({ r }))',
        'const P = ["a"].map(\nasync (r) => r).join()',
        'const P = ["a"].map(\n(r = "b") => r).join()',
        'const P = ["a"].map(\n(r) => { const x = f(r); return `${x}` }).join()',
        "const P = `a\n${now()}`",
        "const P =\nprocess.env.PROMPT",
        'const P = "a".replace(\n/a/, "b")',
        'const P = "a"\n.replace("a", "$&$&")',
        'const P = (x) => `a\n${x ? "b" : "c"}`',
        'const O = { a: "a" }\nconst P = (x) => `${O[x]}`',
        'function P(x) {\nif (x) return "a"\nreturn "b" }',
        "function P(x) {\nx = x.trim(); return `a${x}` }",
        'function P(x) { let a = "a"\nif (x) a += "b"; return `${a}c` }',
        'function P(x) { const a = []\nif (x) a.push("b"); return `${a.join()}c` }',
        "function P(x) {\nconst a = `a${f(x)}`; return `${a}c` }",
        'import dedent from "dedent"\nconst P = dedent`a\\nb`',
        'import dedent from "other"\nconst P = dedent`a`',
        'const P = Handlebars.compile("a",\n{ noEscape: true })',
    ],
)
def test_what_is_unsure_is_refused_at_its_line(code):
    found = fault(code)
    assert (found.rule, str(found.place)) == ("source-dynamic", "a.ts:2")


@pytest.mark.parametrize(
    "code",
    ['\nconst P = "a" + + ;', "\nconst P = `a", '\nconst P = "\\ud83d"', '\nconst P = "a" "b"'],
)
def test_bad_syntax_is_refused_at_its_line(code):
    found = fault(code)
    assert (found.rule, str(found.place)) == ("parse-error", "a.ts:2")


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ('const SYSTEM = "a"', "SYSTEN"),
        ('function f() { const SYSTEM = "a" }', "f.SYSTEN"),
        ('class C { SYSTEM = "a" }', "C.SYSTEN"),
        ({"a.ts": 'import { SYSTEN } from "./b"', "b.ts": 'export const SYSTEM = "a"'}, "SYSTEN"),
    ],
)
def test_a_missing_name_gets_the_nearest(files, name):
    assert fault(files, name).remedy == "Did you mean `SYSTEM`?"


def doubling(first, step):
    lines = [f"const A{n + 1} = {step.replace('@', f'A{n}')}" for n in range(40)]
    return "\n".join([f"const A0 = {first}", *lines, "const P = A40"])


ENDLESS = {
    "cycle": "const P = A; const A = P",
    "import cycle": {"a.ts": 'export { P } from "./b"', "b.ts": 'export { P } from "./a"'},
    "object cycle": "const P = { a: P }",
    "recursion": "const P = () => P()",
    "nesting": "const P = " + "[" * 3000 + "]" * 3000,
    "repeat": 'const P = "a".repeat(1e12)',
    "doubled text": doubling(f'"{"a" * 1000}"', "@ + @"),
    "doubled list": doubling("[]", "[@, @]"),
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_what_has_no_end_is_refused(kind):
    assert fault(ENDLESS[kind]).stops_loading


def test_a_dollar_in_a_replacement_is_named_as_the_cause():
    assert "the `$` of $$" in fault('const P = "{{price}}".replace("{{price}}", "$$5")').message

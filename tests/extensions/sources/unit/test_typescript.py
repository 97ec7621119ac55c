"""What a reference into TypeScript or JavaScript reads."""

import pytest

from promptreg.extensions.sources.typescript import module
from promptreg.extensions.sources.typescript.extract import extract
from promptreg.parsing.findings import Source
from promptreg.parsing.reader import Reader
from tests.support.python_code import InMemory
from tests.support.typescript import filled, read


@pytest.mark.parametrize(
    ("code", "name", "expected"),
    [
        ('export const P: string = <string>("a" as const satisfies string)!', "P", "a"),
        ('export default "a"', "default", "a"),
        ('export default function () { return "a" }', "default", "a"),
        ('const A = "a"; export { A as P }', "P", "a"),
        ('module.exports = { P: "a" }', "P", "a"),
        ('module.exports = "a"', "module.exports", "a"),
        ('exports.A = "a"; module.exports.P = "b"', "P", "b"),
        ('class C { static A = "a"; static P = this.A + C.A }', "C.P", "aa"),
        ('class C { #a = "a"; m() { const p = `${this.#a}b` } }', "C.m.p", "ab"),
        ('class C { p: string; constructor() { this.p = "a" } }', "C.p", "a"),
        ('enum E { A, B, C = "c" }; const P = E.C + E.B', "P", "c1"),
        ('namespace N { export const P = "a" }', "N.P", "a"),
        ('const f = () => ({ system: "a" })', "f.system", "a"),
        ('function f(x) { if (!x) return ""; return "a" }', "f", "a"),
        ('const f = () => "a"; const P = f() + "b"', "P", "ab"),
        ('const O = { ...other(), a: { "b.c": ["x"] }, d: now() }', "O.a.b.c.0", "x"),
        ('const O = { a: "a", n: 0 }; O.n++', "O.a", "a"),
        ('const { a: [, P] } = { a: ["x", "y"] }', "P", "y"),
        ('let P = " a"; P += "b"; P = P.trim()', "P", "ab"),
        ('let A = "a"; const P = A; A += "b"', "P", "a"),
        ('const A = "a"; function f() { const A = "b"; return A }', "f", "b"),
        ('const A = ["a"]; const B = [...A]; B.push("b"); const P = A.join()', "P", "a"),
        ('import dedent from "dedent"; const P = dedent`\n  a\n    b\n`', "P", "a\n  b"),
        ('const P = "a"\n\nfunction f() { ) }', "P", "a"),
        ("const P = { n: 4 * 1024, t: -.5, u: undefined }", "P", {"n": 4096, "t": -0.5}),
        ("const P = " + " + ".join(['"a"'] * 2000), "P", "a" * 2000),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_name_is_read(code, name, expected):
    assert filled(read(code, name)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("const P = ({ user: { name } }, q) => `${name}: ` + q", "Ada: Why?"),
        ("async function P() { const q = await ask(); return `Q: ${q}` }", "Q: Why?"),
        ("function P(name) { const a = `Hi ${name}`; return `${a}!` }", "Hi Ada!"),
        ('function P(xs) { let q = ""; for (x of xs) q += `-${x}`; return `${q}.` }', "Why?."),
        ("class C { constructor(private name) {} m = `Hi ${this.name}` }; const P = C.m", "Hi Ada"),
        ('const P = (q) => [{ role: "user", content: q }]', [{"role": "user", "content": "Why?"}]),
    ],
)
def test_parameters_and_computed_locals_are_variables(code, expected):
    assert filled(read(code), name="Ada", q="Why?") == expected


@pytest.mark.parametrize(
    ("code", "others"),
    [
        ('import { A as P } from "./b.js"', {}),
        ('import * as b from "./b"; const P = b.A', {}),
        ('import P from "./c"', {"c/index.ts": 'export { A as default } from "../b"'}),
        ('import { A as P } from "./c"', {"c.ts": 'export * from "./a"; export * from "./b"'}),
        ('const { A: P } = require("./c")', {"c.js": 'exports.A = "b"'}),
        ('const P = require("./c.cjs")', {"c.cjs": 'module.exports = "b"'}),
        ('import c from "./c.json"; const P = c.a', {"c.json": '{"a": "b"}'}),
        (
            'import { A as P } from "@/b"',
            {
                "tsconfig.json": '{"extends": "./base", /* why */}',
                "base.json": '{"compilerOptions": {"paths": {"@/*": ["./*"]}}}',
            },
        ),
    ],
)
def test_imports_are_followed(code, others):
    assert filled(read({"a.ts": code, "b.ts": 'export const A = "b"'} | others)) == "b"


@pytest.mark.parametrize(
    ("code", "style"),
    [
        ('const P = PromptTemplate.fromTemplate("{a}")', "format"),
        (
            'const P = new PromptTemplate({ template: "{a}" })',
            "format",
        ),
        ('import H from "handlebars"; const P = H.compile("{{a}}")', "handlebars"),
    ],
)
def test_a_template_class_gives_the_style(code, style):
    assert read(code).style == style


def test_a_chat_template_is_a_list_of_messages():
    code = 'const P = ChatPromptTemplate.fromMessages([new SystemMessage("a"), ["human", "{b}"]])'
    assert filled(read(code)) == [["system", "a"], ["human", "{b}"]]


def test_each_line_keeps_its_place():
    code = 'import { B } from "./b"\nconst P = (u) => `\none\\ntwo\n${B}\n${u.name}!\n`.trim()'
    pieces = read({"a.ts": code, "b.ts": '\nexport const B = "b"'}).pieces
    assert [(getattr(each, "marker", each), str(place)) for each, place in pieces] == [
        ("one\n", "a.ts:3"),
        ("two\n", "a.ts:3"),
        ("b", "b.ts:2"),
        ("\n", "a.ts:4"),
        ("${u.name}", "a.ts:5"),
        ("!", "a.ts:5"),
    ]


def test_a_file_is_parsed_once_for_a_reader(monkeypatch):
    parsed, parse = [], module.parse
    monkeypatch.setattr(module, "parse", lambda code, jsx: parsed.append(code) or parse(code))
    reader = Reader(InMemory({"a.ts": 'const A = "a", B = "b"'}))
    for name in "AB":
        extract(reader.text("a.ts"), name, Source("promptreg.yaml").start, reader)
    assert len(parsed) == 1


def test_a_field_is_not_taken_for_another_with_the_text_beside_it():
    code = 'const P = (a) => `${a} ` + "|" + `${a} `.trim()'
    assert filled(read(code, "P"), a="x") == "x |x"


@pytest.mark.parametrize(
    "callback", ["r => `- ${r}`", "(r: string) => { return '- ' + r }", "dash"]
)
def test_map_over_a_constant_list(callback):
    code = "const RULES = ['a', 'b']; function dash(r) { return `- ${r}` }\n"
    assert read(f"{code}const P = RULES.map({callback}).join('|')").constant == "- a|- b"

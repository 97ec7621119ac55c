"""Wording that a variable of the case stands in for is read, or else its line is known."""

import pytest

from promptreg.extensions.sources.guarding.sending import unsent_wording
from promptreg.prompts.templates.template import RenderOptions
from promptreg.suite.loading import load_prompts
from tests.support import python_code

PROSE = '"Refunds take five days."'


class Files(python_code.InMemory):
    def under(self, folder):
        return super().under(folder) if folder else sorted(self.contents)


def unguarded(files, names="f", supplied=()):
    """The first file holds the source."""
    config = f"sources: {{a: {{system: '{next(iter(files))}:{names}', settings: {{model: m}}}}}}"
    suite = load_prompts(Files(files | {"promptreg.yaml": config}), "promptreg.yaml")
    assert suite.faults == []
    return [(name, str(place)) for name, place in unsent_wording(suite, supplied)]


def python(code):
    return {python_code.MAIN: code.replace("@", PROSE).removeprefix("\n") + "\n return f'Hi. {x}'"}


def script(code):
    return {"a.ts": code.replace("@", PROSE) + "; return `Hi. ${x}` }"}


@pytest.mark.parametrize(
    "code",
    [
        "\n\ndef f(a, x=@, b=1):",
        "\n\ndef f(*, x=@):",
        "A = 1\nP = @\ndef f(x=P):",
        "def f(a):\n x = @ if a else 'Be brief.'",
        "def f(a):\n x = f'Only use {a} here' if a else ''",
        "def f(a):\n x = '\u8fd4\u91d1\u306f\u4e94\u65e5\u3067\u3059' if a else ''",
        "def f(a, x):\n if a: x = @",
        "def f(a, x):\n for each in a: x += @",
        "def f(a):\n y = @ if a else ''\n x = y.strip()",
        "def f(a):\n y = []; y.append(@)\n x = ' '.join(y)",
        "def f(a):\n x = a or @",
        "A = 1\nP = {'a': @}\ndef f(a):\n x = P[a]",
        "def g(a):\n if a: return @\n return ''\ndef f(a):\n x = g(a)",
    ],
)
def test_wording_in_python_is_found(code):
    assert unguarded(python(code)) == [("x", "app/main.py:2")]


@pytest.mark.parametrize(
    "code",
    [
        "def f(x='Be brief.', other=@):",
        "def f(a):\n x = a.b if a == @ else search(a)",
        "def f(a):\n x = a.run('SELECT name FROM users')",
        "def g(a):\n @\n log(@)\n return g(a)\ndef f(a):\n x = g(a)",
    ],
)
def test_data_in_python_is_not_wording(code):
    assert unguarded(python(code)) == []


def test_the_default_of_an_attribute_is_found():
    code = f"class C:\n def __init__(self, p={PROSE}): self.p = p\n def f(self):"
    assert unguarded({"app/main.py": code + " return f'{self.p}'"}, "C.f") == [
        ("self", "app/main.py:2")
    ]


def test_imported_wording_is_found_where_it_is_written():
    code = "from app import b\ndef f(x=b.P): return f'{x}'"
    text = {"app/main.py": code, "app/b.py": f"P = {PROSE}"}
    assert unguarded(text) == [("x", "app/b.py:1")]
    code = "import {P} from './b'; const f = (x = P) => `${x}`"
    text = {"a.ts": code, "b.ts": f"export const P = {PROSE}"}
    assert unguarded(text) == [("x", "b.ts:1")]


def test_wording_outlasts_a_step_and_is_no_part_of_the_fingerprint():
    code = "def f(x=%s): return f'{x} '.strip()"
    assert unguarded({"app/main.py": code % PROSE}) == [("x", "app/main.py:1")]
    one, other = (python_code.read(code % each, "f") for each in (PROSE, 1))
    assert repr(one.template("none", RenderOptions())) == repr(
        other.template("none", RenderOptions())
    )


def test_wording_that_a_case_supplies_is_guarded():
    files = python("def f(a):\n x = @ if a else ''")
    assert unguarded(files, supplied=[{"x": "Refunds take five days."}]) == []


@pytest.mark.parametrize(
    "code",
    [
        "def g(): return @\ndef f():\n x = g()",
        "P = @\ndef g(a):\n p = P\n return p\ndef f(a):\n x = g(a)",
        "class C:\n def g(): return @\ndef f():\n x = C.g()",
    ],
)
def test_a_function_that_returns_one_fixed_text_is_read(code):
    assert (
        python_code.read(python(code)[python_code.MAIN], "f").constant
        == "Hi. Refunds take five days."
    )


@pytest.mark.parametrize(
    "code",
    [
        "A = 'a'\ndef g(): return A\nX = g()\nA += 'b'",
        "def g(a):\n if a: return ''\n return 'a'\nX = g(1)",
        "def g(a):\n if a: return 'a'\nX = g(0)",
        "def g(a='a'): return f'{a}'\nX = g()",
        "async def g(): return 'a'\nX = g()",
        "import other\n@other.wrap\ndef g(): return 'a'\nX = g()",
        "def g(): return g()\nX = g()",
    ],
)
def test_any_other_function_is_refused(code):
    assert python_code.refusal(code).rule == "source-dynamic"


@pytest.mark.parametrize(
    "code",
    [
        "\nfunction f(x = @) {",
        "function f({ a = @,\nx = @ }) {",
        "function f({ a:\nx = @ }) {",
        "\nconst P = @\nfunction f(x = P) {",
        "function f(a) {\nconst x = a.length ? `Use only these: ${a}` : ''",
        "function f(a) {\nconst x = a ?? @",
        "function f(a) { let x = ''\nfor (const b of a) x += @",
        "function f(a) { const x = []\nfor (const b of a) x.push(@)",
        "function f(a) {\nconst x = a.map((b) => `This document says ${b}`).join()",
        "function g(a) {\nif (a) return @; return '' }\nfunction f(a) { const x = g(a)",
    ],
)
def test_wording_in_typescript_is_found(code):
    assert unguarded(script(code)) == [("x", "a.ts:2")]


@pytest.mark.parametrize(
    "code",
    [
        "function f(x = 'Be brief.', other = @) {",
        "function f(a) { const x = a === @ ? a.b : search(a)",
    ],
)
def test_data_in_typescript_is_not_wording(code):
    assert unguarded(script(code)) == []

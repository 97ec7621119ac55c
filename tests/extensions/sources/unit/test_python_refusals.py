"""What the Python extractor will not guess."""

import pytest

from tests.support.python_code import refusal

CHAIN = "from langchain_core.prompts import ChatPromptTemplate as C, PromptTemplate as P\n"


@pytest.mark.parametrize(
    ("code", "names", "line"),
    [
        ("X = 'a'\nif b:\n  X = 'c'", "X", 3),
        ("X = 'a'\nfor b in c:\n  X += 'd'", "X", 3),
        ("X = 'a'\nX = 'b'", "X", 2),
        ("X = 'a'\ndel X", "X", 2),
        ("X = 'a'\nprint(X := 'b')", "X", 2),
        ("X = 'a'\ntry:\n  run()\n  X += 'b'\nexcept E:\n  pass", "X", 4),
        ("X = 'a'\ndef f():\n  global X\n  X = 'b'", "X", 4),
        ("X = 'a'\nglobals()['X'] = 'b'", "X", 2),
        ("X = 'a'\nfrom elsewhere import *", "X", 2),
        ("X = ['a']\ndef f():\n  X.append('b')", "X", 3),
        ("X = {'a': 'b'}\nY = X\nY['a'] = 'c'", "X.a", 3),
        ("X = [{'a': 'b'}]\nfor y in list(X):\n  y['a'] = 'c'", "X", 3),
        ("X = {'a': {}}\nfor k, v in X.items():\n  v['b'] = 1", "X", 3),
        ("X = ['a']\ndef add(to):\n  to.append('b')\nadd(X)", "X", 3),
        ("class A: X = 'a'\nA.X = 'b'", "A.X", 2),
        ("class A: X = 'a'\nsetattr(A, 'X', 'b')", "A.X", 2),
        ("class A:\n  X = 'a'\n  def f(self): return self.X\n  def g(self): self.X = 1", "A.f", 4),
        ("import lib\nclass A: X = 'a'\nclass B(lib.C, A): pass\nX = B.X", "X", 4),
        ("from textwrap import dedent\ndef dedent(a): ...\nX = dedent('a')", "X", 3),
        ("from textwrap import dedent\ndef f(dedent):\n  return dedent('a')", "f", 3),
        ("@translate\ndef f(): return 'a'", "f", 1),
        ("def f(a):\n  if a: return 'b'\n  return 'c'", "f", 2),
        ("def f(a):\n  if a: return 'b'", "f", 2),
        ("def f():\n  yield 'a'", "f", 2),
        ("def f(a):\n  x = 'b'\n  if a: x += 'c'\n  return x", "f", 3),
        ("def f(a):\n  x = 'b'\n  if a: x += 'c'\n  return x + 'd'", "f", 3),
        ("def f(a):\n  x = ['b']\n  x.append(a)\n  return ''.join(x)", "f", 3),
        ("import os\nX = ('a'\n  + os.getenv('B', 'c'))", "X", 3),
        ("import time\nX = f'''a\nb\n{time.time()}'''", "X", 4),
        ("def f(a):\n  return f'{a}'.format(b=1)", "f", 2),
        ("X = 'a' if __debug__ else 'b'", "X", 1),
        ("X = '{a}'.format()", "X", 1),
        ("X = f'{1:99999999999}'", "X", 1),
        ("from elsewhere import X", "X", 1),
        ("X = open('/a.md').read()", "X", 1),
        ("X = open('../../a.md').read()", "X", 1),
        (CHAIN + "X = P('{a}', partial_variables={'a': 1})", "X", 2),
        (CHAIN + "X = C.from_messages([('placeholder', '{steps}')])", "X", 2),
    ],
)
def test_what_is_unsure_is_refused_at_its_line(code, names, line):
    fault = refusal(code, names)
    assert (fault.rule, fault.place.position[0]) == ("source-dynamic", line)


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("SYSTEM = 'a'", "SYSTM"),
        ("class A: SYSTEM = 'a'", "A.SYSTM"),
        ("def f(): SYSTEM = 'a'", "f.SYSTM"),
        ("X = {'SYSTEM': 'a'}", "X.SYSTM"),
        ("SYSTEM = 'a'\nX = SYSTM", "X"),
        ("from .texts import SYSTM as X", "X"),
    ],
)
def test_a_missing_name_gets_the_nearest(code, names):
    fault = refusal(code, names, {"app/texts.py": "SYSTEM = 'a'"})
    assert (fault.rule, fault.remedy) == ("source-unresolved", "Did you mean `SYSTEM`?")


def test_a_syntax_error_is_found_in_its_own_file():
    fault = refusal("from .texts import X", others={"app/texts.py": "\nX = ("})
    assert (fault.rule, str(fault.place)) == ("parse-error", "app/texts.py:2")


def test_imports_in_a_circle_are_refused():
    fault = refusal("from .texts import X", others={"app/texts.py": "from .main import X"})
    assert "by way of itself" in fault.message


def test_a_module_in_two_places_is_refused():
    fault = refusal("from a import X", others={"a.py": "X = 'a'", "src/a.py": "X = 'b'"})
    assert fault.rule == "source-dynamic"


@pytest.mark.parametrize(
    "code",
    [
        pytest.param("X = 'a' * 10_000_000_000", id="repeated"),
        pytest.param("X = 'a'\n" + "X += X\n" * 60, id="doubled"),
        pytest.param("X = ['a']\n" + "X = [X, X]\n" * 60, id="nested"),
        pytest.param("A = 'a' * 99999\nX = A.replace('a', A)", id="replaced"),
        pytest.param("X = " + "[" * 500 + "]" * 500, id="deep"),
        pytest.param("X = 'a'" + ".strip()" * 5000, id="chained"),
    ],
)
def test_what_is_too_large_is_refused(code):
    assert refusal(code).rule == "parse-error"

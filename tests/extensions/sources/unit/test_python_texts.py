"""What the Python extractor reads."""

import ast
import json
import textwrap

import pytest

from promptreg.extensions.sources.text import as_data
from promptreg.parsing.reader import Reader
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.template import RenderOptions
from tests.support.python_code import MAIN, InMemory, printed, read, value_in

CASE = {"q": " Why? ", "n": 3.14159, "docs": ["a", "é"], "user": {"name": "Al"}}
IMPORTS = "import json, textwrap\n"


@pytest.mark.parametrize(
    "code",
    [
        r"X = 'a\n\x41\N{BULLET}' r'\n' 'b'",
        "X = 'a'\nX += 'b'\nX = X.upper() + '-' * 3",
        "A = 'a'\nX = A + 'b'\nA = 'c'",
        "A, X = 'a', 'b'",
        "X: str = '%s is %03d%%' % ('a', 7)",
        "X = '%(a)s %(b)r' % {'a': 1, 'b': 'c'}",
        "X = '{} {k[0]!r:>5} {{x}}'.format(1, k=['a'])",
        "X = '\\n'.join(f'- {each}' for each in ['a', 'b'])",
        "from textwrap import dedent as d\nX = d('  a\\n   b').strip('a')",
        "import inspect\nX = inspect.cleandoc('a\\n   b\\n')",
        "X = 'a-b'.replace('-', '+').removeprefix('a')",
        "import string\nX = string.Template('$a $$').substitute(a=1)",
        "import json\nX = json.dumps({'a': [1, None]}, indent=2)",
        "D = {'a': 'b', 'c': print}\nX = D['a']",
        "L = ['a']\nM = list(L)\nM.append('b')\nX = L[0]",
        "A = 'out'\nclass C:\n  B = A\n  A = 'in'\nX = C.B + C.A",
        "class A: T = 'a'\nclass B(A): pass\nclass C(A): T = 'c'\nclass D(B, C): pass\nX = D.T",
        "import enum\nclass E(enum.Enum): A = 'a'\nX = E.A.value + E.A.name",
        "try:\n  X = 'a'\nexcept ValueError:\n  pass",
        "X = {'a': [1, -2.5, True, None], **dict(b=60 * 5)}",
        pytest.param("X = " + " + ".join(["'a'"] * 400), id="a long sum"),
        pytest.param("X = ''\n" + "X += 'a'\n" * 300, id="many additions"),
    ],
)
def test_a_constant_is_what_python_gives(code):
    namespace = {}
    exec(code, namespace)
    assert as_data(read(code), None) == namespace["X"]


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("X = {'a': {'b.c': 'Hi'}, 'd': run()}", "X.a.b.c"),
        ("X = ['a', 'Hi']", "X.1"),
        ("class A:\n  class B: X = 'Hi'", "A.B.X"),
        ("class A: X = 'Hi'\nclass B(A): pass", "B.X"),
        ("class A:\n  def __init__(self): self.x = 'Hi'", "A.x"),
        ("class A:\n  X = 'Hi'\n  @classmethod\n  def f(cls): return cls.X", "A.f"),
        ("class A:\n  X = 'a'\n  def f(self): return self.X\nclass B(A): X = 'Hi'", "B.f"),
        ("from enum import Enum\nclass A(str, Enum): X = 'Hi'", "A.X"),
        ("from pydantic import *\nimport pydantic\nX = pydantic.Field(default='Hi')", "X"),
        ("class A:\n  @route\n  async def f(self): x = 'Hi'", "A.f.x"),
        ("def f(q):\n  if not q: return ''\n  return X\nX = 'Hi'", "f"),
        ("def f():\n  x = 'Hi'\n  def g(): return x", "f.g"),
        ("import functools\n@functools.lru_cache(1)\ndef f(): return 'Hi'", "f"),
    ],
)
def test_names_nest_as_in_the_code(code, names):
    assert read(code, names).constant == "Hi"


@pytest.mark.parametrize(
    "expression",
    [
        "f'{q} {q!r} {n:.2f} {docs} {{q}}'",
        "f'{q=} { n = :>9}'",
        "f'{q:>{len(docs) * 5}}'",
        """f'{docs[-1]} {docs[:1]} {user["name"]} {user.get("age", 0)}'""",
        """f'{", ".join(docs)} {q.strip().upper()}'""",
        "f'{json.dumps(docs, indent=1, ensure_ascii=False)}'",
        "'Docs: ' + '; '.join(f'<{each}>' for each in docs)",
        "'Q: ' + q + str(n)",
        "'{} {a:.1f} {u[name]}'.format(q, a=n, u=user)",
        "'%s %.1f' % (q, n)",
        "'<a> <b>'.replace('<a>', q).replace('<b>', docs[0])",
        "textwrap.dedent(f'  a\\n  {q}').strip() + '!'",
        "f'{q} '.strip() + f'{q} '",
    ],
)
def test_a_field_prints_as_in_python(expression):
    text = read(f"{IMPORTS}def f(q, n, docs, user): return {expression}", "f")
    assert printed(text, **CASE) == eval(expression, {"json": json, "textwrap": textwrap, **CASE})


def test_an_attribute_is_a_key():
    assert printed(read("def f(user): return f'{user.name}'", "f"), **CASE) == "Al"


def test_a_computed_local_is_a_variable_and_a_written_one_is_text():
    code = "def f(q):\n  found = q.search()\n  head = f'On {q}'\n  return f'{head}: {found}'"
    assert read(code, "f").template("none", RenderOptions()).text == "On {q}: {found}"


def test_a_field_of_a_dataclass_is_a_variable():
    code = """
        import dataclasses
        @dataclasses.dataclass
        class A:
            tone: str = "kind"
            def f(self): return f"Be {self.tone}"
    """
    assert printed(read(code, "A.f"), self={"tone": "curt"}) == "Be curt"


def test_a_field_that_fails_says_which():
    with pytest.raises(TemplateError, match=r"\{docs\[ 5 \]\}"):
        printed(read("def f(docs): return f'{docs[ 5 ]}'", "f"), **CASE)


@pytest.mark.parametrize(
    ("code", "others"),
    [
        ("from app.texts import A as X", {}),
        ("from .texts import A as X", {}),
        ("from . import texts\nX = texts.A", {"app/__init__.py": ""}),
        ("import app.texts\nX = app.texts.A", {}),
        ("import texts as t\nX = t.A", {}),
        ("from .texts import *\nX = A", {}),
        ("from lib import X", {"lib/__init__.py": "from app.texts import A as X"}),
        ("from lib.a import X", {"src/lib/a.py": "X = 'Hi'"}),
        ("from pathlib import Path\nX = (Path(__file__).parent / 'a.md').read_text()", {}),
        ("from pathlib import Path\nX = (Path(__file__).parents[1] / 'app/a.md').read_text()", {}),
        ("import os\nX = open(os.path.join(os.path.dirname(__file__), 'a.md')).read()", {}),
        ("with open('app/a.md', encoding='utf-8') as file:\n  X = file.read()", {}),
    ],
)
def test_other_files_are_followed(code, others):
    others = {"app/texts.py": "A = 'Hi'", "app/a.md": "Hi", **others}
    assert read(code, others=others).constant == "Hi"


@pytest.mark.parametrize(
    ("module", "call", "style"),
    [
        ("langchain_core.prompts", "PromptTemplate.from_template('Hi')", "format"),
        ("langchain.prompts", "PromptTemplate(template='Hi', template_format='jinja2')", "jinja"),
        ("jinja2", "Template('Hi')", "jinja"),
        ("llama_index.core", "PromptTemplate('Hi')", "single"),
    ],
)
def test_a_template_class_gives_the_style(module, call, style):
    name = call.partition("(")[0].partition(".")[0]
    assert read(f"from {module} import {name}\nX = {call}").style == style


def test_a_chat_template_is_a_list_of_messages():
    code = """
        from langchain_core.messages import SystemMessage
        from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder
        X = ChatPromptTemplate.from_messages(
            [SystemMessage("{a}"), MessagesPlaceholder("history"), ("human", "{q}")]
        )
    """
    found = [(each["role"].constant, each["content"].style) for each in read(code)]
    assert found == [("system", "none"), ("human", "format")]


def test_each_piece_has_its_real_line():
    code = r'''
        from .texts import A
        def f(q):
            return (
                "one\ntwo "  # it's a comment
                f"""three \
        four {q}
        {A}"""
            )
    '''
    pieces = read(code, "f", {"app/texts.py": "\nA = 'five'"}).pieces
    assert [(getattr(each, "marker", each), str(place)) for each, place in pieces] == [
        ("one\ntwo ", "app/main.py:4"),
        ("three ", "app/main.py:5"),
        ("four ", "app/main.py:6"),
        ("{q}", "app/main.py:6"),
        ("\n", "app/main.py:6"),
        ("five", "app/texts.py:2"),
    ]


def test_a_file_is_parsed_once(monkeypatch):
    reader = Reader(InMemory({MAIN: "A = 'a'\nB = 'b'"}))
    value_in(reader, "A")
    with monkeypatch.context() as patch:
        patch.delattr(ast, "parse")
        second = value_in(reader, "B")
    assert second.constant == "b"

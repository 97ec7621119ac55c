"""Each piece of code gives `x` to a model. An edit at `@` must show, and one at `~` must not."""

import pytest

from promptreg.extensions.sources.guarding.edits import differences
from promptreg.extensions.sources.guarding.program import Program
from promptreg.extensions.sources.guarding.sending import sendings_in
from promptreg.extensions.sources.guarding.sources import Sources
from promptreg.suite.loading import load_prompts
from tests.extensions.sources.unit.test_unguarded_wording import Files

PYTHON = [
    "x = [each[:@] for each in docs]",
    "x = {each: 0 for each in docs if len(each) > @}",
    "x = sorted(docs, key=lambda each: each[@])",
    "x = {**BASE, key(@): 0}",
    "x = text[-@:]",
    "x = []\nwhile len(x) < @: x.append(0)",
    "x = []\nfor each in docs:\n if len(x) > @: break\n x.append(each)",
    "match kind:\n case @: x = 0\n case _: x = 5",
    "x = 0\ndef f():\n global x\n x = @",
    "x = 0\ndef f():\n x = ~",
    "x = []\ndef f(): x.append(0)\nif n > @: f()",
    "x = []\ny = x\ny += [@]",
    "x = 'a'\ny = x\ny += str(~)",
    "x = [0]\nif n > @: random.shuffle(x)",
    "x = [0, 5]\ndel x[@]",
    "def f(*given): return given\nx = f(0, @)",
    "def f(a, **rest): return rest\nx = f(~, b=@)",
    "def f():\n yield 0\n yield @\nx = list(f())",
    "try: x = load()\nexcept OSError: x = @",
    "with open(name(@)) as f: x = f.read()",
    "a, x = 0, @",
    "d = {'a': []}\nd.get('a').append(@)\nd.get('b').append(~)\nx = d['a']",
    "x = [{'c': 0}]\nfor i, m in enumerate(x): m['c'] = @",
    "x = {}\nx.setdefault('a', []).append(@)",
    "def f(m):\n if c > @: return\n m.append(0)\nx = []\nf(x)",
    "class A:\n def f(self): return @\n def g(self): return ~\nx = {'a': A}[name]().f()",
    "class A:\n def f(self): return @\nx = [each.f() for each in [A()]]",
    "class A:\n n = @\n m = ~\nclass B(A): pass\nx = B.n",
    "class A:\n def f(self): return @\nclass B(A): pass\nx = B().f()",
    "class A:\n def f(self): return @\nclass B(A):\n def f(self): return super().f()\nx = B().f()",
    "class A:\n def f(self): return self.g()\nclass B(A):\n def g(self): return @\nx = B().f()",
    "class A:\n n = 0\n def f(self): return self.n\nclass B(A):\n n = @\nx = B().f()",
    "class A:\n def __init__(self): self.n = @\nclass B(A): pass\nx = B().n",
    "class A:\n def __init__(self, n): self.n = n\nclass B(A):\n"
    " def __init__(self): super().__init__(@)\nx = B().n",
    "class A:\n def __init__(self, n): self.n = n\n def f(self): return self.n\n"
    "class B(A): pass\nb = B(@)\nx = b.f()",
    "class A:\n n: int\n m: int\nx = A(@, ~).n",
    "class A:\n n = 0\na = A()\na.n = @\nx = a.n",
    "class A:\n def __str__(self): return str(@)\nx = str(A())",
    "class A:\n def __call__(self): return @\nx = A()()",
    "class A:\n n = @\nclass B(A): pass\nx = getattr(B, name)",
    "def f(): return @\nx = {'a': f}[name]()",
    "def f(): return @\nx = globals()[name]()",
    "def f():\n def g(): return @\n return g\nx = f()()",
]
TYPESCRIPT = [
    "const x = docs.map((each) => each.slice(0, @))",
    "const x = { ...{ a: @ } }",
    "const x = { a: 0 }; Object.assign(x, { b: @ })",
    "const x = { a: 0 }; if (n > @) delete x.a",
    "let x; switch (kind) { case @: x = 0; break; default: x = 5 }",
    "const x = []; for (let i = 0; i < @; i++) x.push(i)",
    "const x = []; for (const e of docs) { if (e > @) continue; x.push(e) }",
    "const x = []; docs.slice(@).forEach((e) => x.push(e))",
    "const [a, x] = [0, @]",
    "const { x = @ } = options",
    "class A { n = @; m = ~ }; class B extends A {}; const x = new B().n",
    "class A { constructor(private n) {} f() { return this.n } }; const x = new A(@).f()",
    "class A { f() { return @ } }; class B extends A { f() { return super.f() } }"
    "; const x = new B().f()",
    "class A { n = @; f(k) { return this[k] } }; const x = new A().f(name)",
    "exports.n = @; exports.m = ~; const x = require('./a').n",
    "const o = { n: @, m: ~, f() { return this.n } }; const x = o.f()",
    "enum A { n = @ }; const x = A.n",
    "namespace A { export const n = @ }; const x = A.n",
]


def sendings(path, code):
    files = Files({path: code, "promptreg.yaml": "max_calls: 5"})
    program = Program(files)
    sources = Sources(program, load_prompts(files, "promptreg.yaml"))
    return sendings_in(program, sources, {path}, set(), [])


@pytest.mark.parametrize("code", PYTHON + TYPESCRIPT)
def test_an_edit_shows_only_if_it_may_reach_the_request(code):
    path, call = ("a.py", "(messages=x)") if code in PYTHON else ("a.ts", "({ messages: x })")

    def after(mark):
        edited = code.replace(mark, "2").replace("@", "1").replace("~", "1")
        return sendings(path, f"{edited}\nclient.messages.create{call}\n")

    before = after("nothing")
    assert len(before) == 1
    for mark in "@~":
        assert any(differences(before, after(mark))) is (mark == "@" and mark in code)

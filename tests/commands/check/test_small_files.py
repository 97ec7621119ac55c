"""A small file cannot take much memory or time: it is refused, with its line and a remedy."""

import re

import jinja2
import pytest

from tests.support.project import CASES, case

CAPPED = "ulimit -v 300000 && ulimit -t 40 && promptreg check"


def doubled(first, times, step="[*l{0}, *l{0}]"):
    levels = (f"  l{n + 1}: &l{n + 1} {step.format(n)}\n" for n in range(times))
    return f"vars:\n  l0: &l0 {first}\n" + "".join(levels) + f"  input: *l{times}\n"


def in_cells():
    levels = (f"&l{n + 1} [*l{n}, *l{n}]" for n in range(17))
    cell = f"[{{contains_any: [&l0 x, {', '.join(levels)}]}}]"
    return "input,checks\n" + "".join(f'q{n},"{cell}"\n' for n in range(60))


REPEATING = "{contains: '" + "{{input}}" * 700 + "'}"
YAML = {
    "long text": ({CASES: doubled("x" * 20_000, 16)}, "aliases make this"),
    "long key": ({CASES: doubled(f"{{? {'x' * 20_000}: 1}}", 14)}, "aliases make this"),
    "merges": ({CASES: doubled("{a: 1}", 40, "{{<<: [*l{0}, *l{0}]}}")}, "aliases make this"),
    "depth": ({CASES: doubled("x", 60, "[" * 90 + "*l{0}" + "]" * 90)}, "100 levels"),
    "cells": ({"tests/fixtures/more.csv": in_cells()}, "more.csv:2"),
    "wide": ({CASES: f"input: [&a \U0001f600{'x' * 30_000}, {'*a,' * 2_000}]"}, "than 16 MiB"),
    "checks": (
        {CASES: f"input: {'x' * 20_000}\nchecks: [&a {REPEATING}, {'*a,' * 999}]"},
        "than 16 MiB",
    ),
    "files": (
        {
            "tests/long.txt": "x" * 200_000,
            CASES: "input: a\n"
            f"history: [&a {{role: user, content: {{file: ../long.txt}}}}, {'*a,' * 5_000}]",
        },
        "than 16 MiB",
    ),
    "positions": (
        {CASES: "# padding\n" * 3_000 + doubled("x", 16, "[[[*l{0}, *l{0}]]]") + "chekcs: []\n"},
        "unknown key",
    ),
}


@pytest.mark.parametrize("name", YAML)
def test_yaml_that_grows_through_aliases_is_refused(project, server, name):
    files, said = YAML[name]
    project.set_up(server, [case("a")]).write_all(files)
    ran = project.sh(CAPPED)
    assert ran.code == 1 and ran.says(said), ran.output[:2000]
    assert re.search(r"tests/fixtures/\w+\.\w+:\d+", ran.output)


@pytest.mark.parametrize(
    "sought",
    ["{{input}}" * 3_000, [f"{n}{{{{input}}}}" for n in range(3_000)]],
    ids=["text", "list"],
)
def test_a_check_that_repeats_a_long_variable_is_refused(project, server, sought):
    project.set_up(server, [case("a", input="word " * 40_000, checks=[{"not_contains": sought}])])
    ran = project.sh(CAPPED)
    assert ran.code == 1 and ran.says("more than 16 MiB"), ran.output[:2000]


def test_many_cases_may_share_a_long_text(project, server):
    first = f"- {{id: c, input: &text {'word ' * 4_000}, checks: [contains: word]}}\n"
    rest = (f"- {{id: c{n}, input: *text, checks: [contains: word]}}\n" for n in range(1_000))
    project.set_up(server).write(CASES, first + "".join(rest))
    assert not project.run("lint").says("parse-error")


def jinja(text):
    return {"app/p.j2": "{{ input }}\n\n" + text}


def sixty_times(step, first="'xy'"):
    loop = f"{{% for _ in range(60) %}}{{% set ns.v = {step} %}}{{% endfor %}}"
    return jinja(f"{{% set ns = namespace(v={first}) %}}{loop}{{{{ ns.v }}}}")


def printing(expression):
    return jinja(f"{{% set s = 'x ' * 100000 %}}{{{{ {expression} }}}}")


def chain(ending, tag, first="{{ input }}\n\n"):
    """Forty files, each of which pulls the next in twice."""
    files = {f"app/f{n}{ending}": tag.replace("NEXT", f"f{n + 1}") * 2 for n in range(40)}
    return files | {f"app/f40{ending}": "", f"app/p{ending}": first + tag.replace("NEXT", "f0")}


def dotprompt(body):
    return {"app/p.prompt": "---\nmodel: openai/bot\n---\n{{input}}" + body}


HUGE = 9_999_999_999
MACROS = "".join(
    f"{{% macro m{n}() %}}{{{{ m{n + 1}() * 0 }}}}{{{{ m{n + 1}() * 0 }}}}{{% endmacro %}}"
    for n in range(40)
)
BLOCKS = "".join(
    f"{{% block b{n} %}}{{{{ self.b{n + 1}() }}}}{{{{ self.b{n + 1}() }}}}{{% endblock %}}"
    for n in range(40)
)
EXPRESSIONS = (
    *(f"input | {name}({HUGE})" for name in ("center", "indent")),
    *(f"input.{name}({HUGE})" for name in ("center", "ljust", "rjust", "zfill")),
    f"'x' | center(width={HUGE})",
    f"['x'] | map('center', {HUGE}) | list",
    "range(99999) | map('center', 999999) | list | length",
    f"(input | attr('center'))({HUGE})",
    f"(input | safe).center({HUGE})",
    f"input.encode().center({HUGE})",
    f"input.encode() * {HUGE}",
    f"(1, 2) * {HUGE}",
    "[s] * 99999",
    "'\\t'.expandtabs(2000000000)",
    f"(1).to_bytes({HUGE}, 'big')",
    f"'%{HUGE}s' % input",
    "'%.999999999f' | format(1.5)",
    f"'%*s' % ({HUGE}, input)",
    f"'%((a)){HUGE}s' % {{'(a)': 1}}",
    "('%(a)s' * 99999) % {'a': s}",
    f"'%{HUGE}d' is odd",
    f"'{{:{HUGE}}}'.format(input)",
    "'{0:{1}{1}}'.format(input, 99999)",
    "('{a}' * 99999).format_map({'a': s})",
    "s | replace('x', s)",
    "s.replace('', s)",
    "s.join(s)",
    "s | map('upper') | join(s)",
    "s.translate({120: s})",
    "s.replace(' ', '\\n') | indent(s)",
    "s | wordwrap(1, wrapstring=s)",
    "('x' * 3000000) | wordwrap(1)",
    "('a.com ' * 9999) | urlize(target=s)",
    "(')' * 999999 ~ 'a)') | urlize",
    "('<a>' * 999999) | striptags",
    f"[1] | batch({HUGE}, 0) | list",
    f"[1] | slice({HUGE}) | list",
    f"[[1]] | tojson({HUGE})",
    "{s: range(99999) | list} | pprint",
    f"1 | round(-{HUGE})",
    "([[1]] * 99999) | sum(start=[])",
    "range(99999) | groupby('a', default=s)",
    "s | map(attribute='0.' * 99999 ~ '0') | list",
    "('\\u4e00' * 16000000) | list",
    "('ab ' * 5000000).split()",
    "('x' * 9999999).strip('y' * 999999 ~ 'x')",
    "('x' * 9999999).rfind('xy' ~ 'x' * 99999)",
    "s.encode('punycode')",
    "dict.fromkeys(range(99999), s)",
    "cycler(*('\\u4e00' * 16000000))",
    " ~ ".join(["s"] * 3_000),
)
TEMPLATES = {
    **{each[:50]: printing(each) for each in EXPRESSIONS},
    **{step: sixty_times(step) for step in ("ns.v ~ ns.v", "ns.v + ns.v", "[ns.v, ns.v]")},
    **{step: sixty_times(step) for step in ("{1: ns.v, 2: ns.v}", "ns.v | tojson")},
    "namespaces": sixty_times("namespace(a=ns.v, b=ns.v)"),
    "squares": sixty_times("ns.v * ns.v", "3"),
    "sets": jinja("{% set a = 'x' %}" + "{% set a %}{{ a }}{{ a }}{% endset %}" * 60),
    "kept": jinja("".join(f"{{% set a{n} = 'x' * 16000000 %}}" for n in range(99))),
    "piled": jinja(
        "{% set s = ['x' * 999999] %}{% set a %}"
        "{% for _ in range(9999) %}{{ s }}{% endfor %}{% endset %}"
    ),
    "slow passes": jinja(
        "{% set s = 'x' * 9999999 %}{% for _ in range(99999) if 'xy' in s %}{% endfor %}"
    ),
    "macros": jinja(MACROS + "{% macro m40() %}{% endmacro %}{{ m0() }}"),
    "blocks": jinja(BLOCKS + "{% block b40 %}{% endblock %}"),
    "extra arguments": jinja(
        "{% macro m(n) %}{{ m(n - 1, varargs, varargs) if n else varargs | string }}"
        "{% endmacro %}{{ m(60) }}"
    ),
    "recursive loop": jinja(
        "{% for a in [1] recursive %}{% if loop.depth < 3 %}"
        "{{ loop('x' * 999999) }}{% endif %}{% endfor %}"
    ),
    "includes": chain(".j2", "{% include 'NEXT.j2' %}"),
    "imports": chain(".j2", "{% import 'NEXT.j2' as m with context %}"),
    "mustache partials": chain(".mustache", "{{> NEXT}}"),
    "mustache sections": {"app/p.mustache": "{{input}}" + "{{#two}}" * 40 + "{{/two}}" * 40},
    "mustache indents": {
        "app/p.mustache": "{{input}}\n" + " " * 5_000 + "{{> p}}\n" + "a\n" * 2_000
    },
    "mustache values": {"app/p.mustache": "{{input}}" + "{{long}}" * 3_000},
    "handlebars partials": chain(".hbs", "{{> NEXT}}"),
    "handlebars loops": {"app/p.hbs": "{{input}}" + "{{#each @root.two}}" * 30 + "{{/each}}" * 30},
    "handlebars blocks": {"app/p.hbs": "{{input}}" + "{{#lookup this 'long'}}{{/lookup}}" * 3_000},
    "handlebars escapes": dotprompt("{{json " + "(json " * 60 + "input" + ")" * 60 + "}}"),
    "handlebars contexts": chain(".hbs", "{{> NEXT a=this b=this}}") | {"app/f24.hbs": "{{a}}"},
    "double": {"app/p.md": "{{input}}" + "{{long}}" * 3_000},
    "f-string": {
        "app/p.py": 'def p(input, long):\n    return f"{input}' + "{long}" * 3_000 + '"\n'
    },
    "format values": {"app/p.txt": "{input}" + "{long}" * 3_000},
    "format widths": {"app/p.txt": "{input:9999}" * 30_000},
    "format digits": {"app/p.txt": "{input:" + "\u0669" * 10 + "}"},
    "github": {
        "app/p.prompt.yml": {
            "model": "bot",
            "messages": [{"role": "user", "content": "{{input}}" + "{{long}}" * 3_000}],
        }
    },
}


def set_up(project, server, files):
    (path,) = (name for name in files if name.startswith("app/p."))
    source = {"file": path} if ".prompt" in path else {"user": path.replace(".py", ".py:p")}
    source["settings"] = {"model": "bot", "base_url": server.url}
    if path.endswith(".txt"):
        source["settings"]["template"] = "format"
    variables = {"two": [1, 2], "long": "word " * 40_000}
    cases = [case(f"c{n}", vars=variables) for n in range(5)]
    project.write_all(files | {"promptreg.yaml": {"sources": {"p": source}}})
    project.write("tests/fixtures/p/cases.json", cases)
    return path


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_template_that_would_take_too_much_is_refused(project, server, name):
    path = set_up(project, server, TEMPLATES[name])
    ran = project.sh(CAPPED)
    assert ran.code == 1, ran.output[:2000]
    assert ran.says("fewer or smaller") or ran.says("a short format"), ran.output[:2000]
    assert f"{path}:{3 if path.endswith('.j2') else ''}" in ran.output
    assert not server.calls


def test_a_prompt_file_that_names_a_file_over_and_over_is_refused(project, server):
    options = f"{{additionalProperties: {{a: [&a '${{file:b.txt}}', {'*a,' * 5_000}]}}}}"
    text = f"---\nmodel: {{id: bot, options: {options}}}\n---\nuser:\n{{{{input}}}}"
    set_up(project, server, {"app/p.prompty": text, "app/b.txt": "x" * 200_000})
    ran = project.sh(CAPPED)
    assert ran.code == 1 and ran.says("app/p.prompty:2") and ran.says("16 MiB"), ran.output


def test_ordinary_work_on_large_values_renders_as_jinja_does(project, server):
    text = """{% set ns = namespace(text='', seen=[]) %}
    {% for n in range(700) %}
      {% set ns.text = ns.text ~ long[:300] ~ n %}{% set ns.seen = ns.seen + [n] %}
      {{ '%-8s|%5.1f' % (n, long | length) }} {{ '{:>{}}'.format(n, 6) }} {{ n is odd }}
    {% endfor %}
    {{ ns.text | length }} {{ ns.seen | batch(7, 0) | map('sum') | select('even') | join(', ') }}
    {{ long | wordwrap(60) | indent(2) | replace('word', 'a') | title | wordcount }}
    {{ {'a': two} | tojson(2) }} {{ two | pprint }} {{ long.split() | unique | list }}"""
    set_up(project, server, jinja(text))
    project.run("check", "--case", "c0")
    variables = {"input": "c0", "two": [1, 2], "long": "word " * 40_000}
    expected = jinja2.Template(jinja(text)["app/p.j2"]).render(variables)
    assert server.calls[0].user == expected

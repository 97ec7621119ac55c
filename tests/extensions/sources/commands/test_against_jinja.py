"""Generated templates, read by promptreg and rendered by Jinja itself."""

import random

import jinja2
import pytest

from tests.support.project import case
from tests.support.sources import declare, sent

VARIABLES = {"name": "A<b> & {{x}}", "items": ["a", 2, None], "user": {"vip": True}, "gap": None}
PARTS = [
    "Plain text. ",
    "\n",
    "  ",
    "{ braces } \\{{ name }}",
    "{{ items }}{{ user }}{{ gap }}",
    "{{ user.vip }} {{ items | join(', ') }} {{ user | tojson }}",
    "{{- name | upper -}}",
    "{# a comment #}\n",
    "{% raw %}{{ name }}{% endraw %}",
    "  {% if absent %}\nyes\n  {% else %}\nno\n  {% endif %}\n",
    "{% for item in items %}\n{{ loop.index }}. {{ item }}\n{%- endfor %}\n",
    "{% set word = name ~ '!' %}{{ word }}",
    "{{ absent | default('nothing') }}",
]
LINKS = [
    "{% include 'parts/part.j2' %}\n",
    "{% include 'gone.j2' ignore missing %}",
    "{% from 'macros.j2' import say %}{{ say(name) }}",
]
OPTIONS = ("trim_blocks", "lstrip_blocks", "keep_trailing_newline")


def templates(rng):
    def text(parts):
        return "".join(rng.choices(parts, k=rng.randint(1, 6)))

    main = "Start. " + text(PARTS + LINKS * 2)
    if rng.random() < 0.3:
        main = "{% extends 'layout.j2' %}{% block body %}{{ super() }}" + main + "{% endblock %}"
    return {
        "main.j2": main + rng.choice(["", "\n", "\n\n"]),
        "parts/part.j2": text(PARTS),
        "macros.j2": "{% macro say(what) %}\n<{{ what }}>\n{% endmacro %}\n",
        "layout.j2": text(PARTS) + "{% block body %}Body.\n{% endblock %}\n",
    }


@pytest.mark.parametrize("seed", range(25))
def test_the_text_sent_is_jinjas(project, server, seed):
    rng = random.Random(seed)
    files, options = templates(rng), {name: rng.random() < 0.5 for name in OPTIONS}
    source = {"system": "main.j2", "settings": {"jinja": options}}
    declare(project, server, files, source, [case("refunds", vars=VARIABLES)])
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(project.path), **options)
    expected = environment.get_template("main.j2").render(VARIABLES)
    assert sent(project, server)[0] == ("system", expected)

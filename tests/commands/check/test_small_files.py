"""A small file cannot take much memory or time: it is refused, with its line and a remedy."""

import re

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


YAML = {
    "long text": ({CASES: doubled("x" * 20_000, 16)}, "aliases make this"),
    "long key": ({CASES: doubled(f"{{? {'x' * 20_000}: 1}}", 14)}, "aliases make this"),
    "merges": ({CASES: doubled("{a: 1}", 40, "{{<<: [*l{0}, *l{0}]}}")}, "aliases make this"),
    "depth": ({CASES: doubled("x", 60, "[" * 90 + "*l{0}" + "]" * 90)}, "100 levels"),
    "cells": ({"tests/fixtures/more.csv": in_cells()}, "more.csv:2"),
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


def test_many_cases_may_share_a_long_text(project, server):
    first = f"- {{id: c, input: &text {'word ' * 4_000}, checks: [contains: word]}}\n"
    rest = (f"- {{id: c{n}, input: *text, checks: [contains: word]}}\n" for n in range(1_000))
    project.set_up(server).write(CASES, first + "".join(rest))
    assert not project.run("lint").says("parse-error")

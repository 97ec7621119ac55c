"""A case's values in a command, as the real shell sees them."""

import random
import subprocess

import pytest

from promptreg.extensions.apps.shell import NotAWord, in_shell, with_references, word_variables

PIECES = [
    " ",
    "\n",
    "'",
    '"',
    "\\",
    "$(echo ran)",
    "`echo ran`",
    "*",
    ";",
    "$HOME",
    "{{b}}",
    "é",
    "#",
]
SHOW = "printf '<%s>'"
# Each command, and what it prints with the value at each @.
COMMANDS = {
    f"{SHOW} {{{{a}}}} {{{{ a }}}}": "<@><@>",
    f"""{SHOW} "x {{{{a}}}} 'y'" 'x {{{{a}}}} "y"'""": """<x @ 'y'><x @ "y">""",
    SHOW + " --to={{a}}{{a}}x": "<--to=@@x>",
    SHOW
    + """ \\' "\\"{{a}}" '\\'{{a}} '<<x' """.replace("\\'{{", "\\ '{{"): """<'><"@><\\ @><<<x>""",
    SHOW + """ "$(printf %s. {{a}} '{{a}}' "{{a}}"){{a}}" """: "<@.@.@.@>",
    "# it's {{a}}\n" + SHOW + " a#'{{a}}' $((1<<2)) {{a}}": "<a#@><4><@>",
    "cat <<'END' >/dev/null\nit's\nEND\n" + SHOW + " {{a}}": "<@>",
    "show() { " + SHOW + " {{a}}; }; (show other)": "<@>",
    """sh -c 'printf "<%s>" "$1"' - {{a}}""": "<@>",
    SHOW + " '\\{{a}}' {{.Id}}": "<{{a}}><{{.Id}}>",
}


def output_of(command, environment):
    return subprocess.run(command, env=environment, capture_output=True, check=True).stdout.decode()


@pytest.mark.parametrize("command", COMMANDS)
def test_a_value_is_one_word_that_is_not_read(command):
    chance = random.Random(command)
    for value in ("", *("".join(chance.choices(PIECES, k=8)) for _ in range(6))):
        environment = dict.fromkeys(word_variables(command).values(), value)
        printed = output_of(in_shell(with_references(command), {}), environment)
        assert printed == COMMANDS[command].replace("@", value)


@pytest.mark.parametrize(
    "command",
    [
        "eval bot {{a}}",
        "cd x && /bin/bash -lc 'bot --say {{a}}'",
        'sh -e -c "bot {{a}}"',
        "bot `cat {{a}}`",
        "bot $((1 + {{a}}))",
        "bot ${X:-{{a}}}",
        "bot <<END\n{{a}}\nEND",
    ],
)
def test_a_place_where_it_would_be_read_is_refused(command):
    with pytest.raises(NotAWord):
        with_references(command)


@pytest.mark.parametrize(
    "command", ["bot eval {{a}}", "python -m bot eval --say {{a}}", "fish_bot -c {{a}}"]
)
def test_an_argument_is_not_taken_for_a_shell(command):
    assert "{{a}}" not in with_references(command)


def test_the_variables_that_macos_drops_are_set_again():
    command = in_shell("env", {"DYLD_LIBRARY_PATH": "/opt/it's $here", "OTHER": "1"})
    lines = output_of(command, {}).splitlines()
    assert "DYLD_LIBRARY_PATH=/opt/it's $here" in lines and "OTHER=1" not in lines

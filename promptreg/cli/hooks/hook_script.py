"""The text of a hook script: promptreg's block, and the user's own lines around it."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from promptreg.cli.shipped import shipped
from promptreg.disk import relative
from promptreg.errors import UsageError

_BEGIN, _END = "# promptreg: begin", "# promptreg: end"
# Earlier releases marked no end, so their lines are told from the user's by hooks/former/.
_FORMER_MARK, _FORMER_FUNCTION = "# promptreg's git hook.", "run_gate() {"
_LOOKUP = re.compile(r"projects=\$\(git config .*")
_ENDS_SCRIPT = re.compile(r"^(exit\b|exec +[^\s\d<>])", re.M)
_LISTED = re.compile(
    r"^ *projects=\$\(printf '%s\\n' (.*)\)\r?$|" r'^ *run_gate(.*) "\$@" \|\| return\r?$', re.M
)
_GATE_LINE = r'    run_gate(?=.* "\$@" \|\| return$)'
# What is the same, in every script, of a line that varies.
_STEM = re.compile(
    rf"{_GATE_LINE}|    projects=(?=\$\((git|printf) )|python=(?!\$)|earlier=|"
    r"printf .* while read -r _ pushed|# promptreg\S* \w+"
)
# Lines of ours that one script has and another lacks.
_OPTIONAL = re.compile(
    rf"{_GATE_LINE}|.* # the hook that was here before$| +export PROMPTREG_(GUARDED|PUSHED_REF)="
)


class HookScript(NamedTuple):
    """What a script holds beside promptreg's own lines."""

    above: str = ""
    # The lines that the user put between ours.
    inside: str = ""
    below: str = ""
    # The flags of each project, if the script lists them itself.
    projects: Sequence[list[str]] = ()

    @property
    def own_lines(self) -> str:
        return self.above + self.inside + self.below

    def without_block(self) -> bytes:
        return os.fsencode(self.own_lines)

    @property
    def has_own_lines(self) -> bool:
        return bool(split_shebang(self.own_lines)[1].strip())


def split_shebang(text: str) -> tuple[str, str]:
    first, _, rest = text.partition("\n")
    return (first + "\n", rest) if text.startswith("#!") else ("", text)


def text_of(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.is_file() else ""


def is_ours(path: Path) -> bool:
    return bool(re.search(f"^({_BEGIN}|{_END}|{_FORMER_MARK})", text_of(path), re.M))


def is_former(path: Path) -> bool:
    """Whether an earlier release wrote it."""
    return is_ours(path) and _FORMER_FUNCTION in text_of(path)


def with_block(
    script: HookScript,
    name: str,
    listed: Sequence[list[str]],
    *,
    earlier: str = "",
    husky: bool = False,
) -> bytes:
    """Returns the whole script. Without `listed`, its block asks the clone for the projects."""
    gate = _template("gate").replace("HOOK", name)
    if listed:
        commands = shlex.join(map(command_of, listed))
        gate = _LOOKUP.sub(lambda _: f"projects=$(printf '%s\\n' {commands})", gate)
    parts = {"GATE\n": gate, "INSIDE\n": script.inside, "EARLIER\n": earlier}
    lines = _template(_template_name(name, husky)).splitlines(keepends=True)
    block = "".join(parts.get(line, line) for line in lines)
    shebang, above = split_shebang(script.above)
    # Below an `exit` or an `exec`, the block would never run.
    middle = block + above if _ENDS_SCRIPT.search(above) else above + block
    return os.fsencode(shebang + middle + script.below)


def command_of(flags: list[str]) -> str:
    """Spells a project as the hook is given it."""
    return shlex.join(["hook", *flags])


def flags_of(command: str) -> list[str]:
    try:
        return shlex.split(command)[1:]
    except ValueError:
        raise UsageError(f"The installed command `{command}` has an open quote.") from None


def config_of(flags: list[str]) -> str | None:
    """Returns the configuration that a project's flags name. `install` puts it first."""
    return flags[1] if flags[:1] == ["--config"] else None


def read(path: Path, name: str) -> HookScript:
    """Takes a script apart. One that is not ours is all `below`."""
    text = text_of(path)
    if not is_ours(path):
        return HookScript(below=text)
    shown, lines = relative(path), re.findall(r".*\n|.+", text)
    first, last = 0, len(lines)
    if _FORMER_MARK not in text:
        marks = [at for at, line in enumerate(lines) if line.startswith((_BEGIN, _END))]
        if [lines[at].startswith(_BEGIN) for at in marks] != [True, False]:
            raise UsageError(f"{shown} has only part of promptreg's block. Delete the rest of it.")
        first, last = marks[0], marks[1] + 1
    span = "".join(lines[first:last])
    awaited, last_seen = _lines_of(span, name), first
    above, inside, below = lines[:first], list[str](), list[str]()
    for number, line in enumerate(lines[first:last], first + 1):
        # Our comments may have been deleted, but no command.
        reach = next((at for at, each in enumerate(awaited, 1) if _is_command(each)), None)
        if _stem(line) in awaited[:reach]:
            awaited, last_seen = awaited[awaited.index(_stem(line)) + 1 :], number
        elif not _OPTIONAL.match(line):
            (above if last_seen == first else inside if awaited else below).append(line)
    if lost := next(filter(_is_command, awaited), None):
        raise UsageError(
            f"{shown}:{last_seen + 1}: one of promptreg's lines was edited: `{lost.strip()}`. Put "
            "it back and give your change a line of its own, or delete all of promptreg's lines."
        )
    among = "".join(inside)
    if "()" not in among:
        # These lines leave our functions, and bash takes no `return` outside one.
        among = re.sub(r"\|\| *return\b", "|| exit", among)
    return HookScript("".join(above), among, "".join(below + lines[last:]), listed_projects(span))


def _is_command(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _template(name: str) -> str:
    return shipped(f"hooks/{name}").read_text("utf-8")


def _template_name(name: str, husky: bool) -> str:
    return "husky-" * husky + ("push" if name == "pre-push" else "commit")


def _lines_of(text: str, name: str) -> list[str]:
    """Returns the lines that promptreg wrote in a block such as this."""
    husky = "promptreg_below=" in text or "promptreg_started" in text
    if _FORMER_FUNCTION in text:
        written = _template(f"former/{_template_name(name, husky)}")
    else:
        written = os.fsdecode(with_block(HookScript(), name, (), husky=husky))
    return [_stem(line) for line in written.splitlines() if "_PUSHED_REF=" not in line]


def _stem(line: str) -> str:
    match = _STEM.match(line)
    return match[0] if match else line.rstrip()


def listed_projects(text: str) -> list[list[str]]:
    commands: list[str] = []
    for listed, former in _LISTED.findall(text):
        commands += flags_of(f"_ {listed}") if listed else [f"hook{former}"]
    return list(map(flags_of, commands))

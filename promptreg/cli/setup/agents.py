"""The section of AGENTS.md that tells a coding agent how to work with the gate."""

from promptreg import shell
from promptreg.cli.setup.scaffold import add_text
from promptreg.snapshot.repository import Repository
from promptreg.suite.config import Config

_SECTION = """\
{heading}

promptreg tests the prompts. After you change a prompt or a case, run this from the top folder:

```sh
{check}
```

| Exit code | Meaning | What to do |
|---|---|---|
| 0 | It passed. | Commit, with any recordings that the hook adds. |
| 1 | It is blocked. | Repair the prompt or the code, and run it again. |
| 2 | The command is wrong, or there is nothing to check. | Correct what the message names. |
| 3 | It could not check, as when there is no key. | Tell the user. This is no pass. |

You may add cases and checks, and make them stricter. If you cannot repair a failure, stop and say
so. Ask a person before you:

- run `promptreg accept`;
- remove, skip, demote or loosen a case, a check, a schema or a setting;
- copy a case's input into a prompt;
- edit recordings, or record with another model or server than the project's;
- bypass or change the hooks or CI, or defer a check;
- put the label `prompt-change-approved` on a pull request.
"""


def add_section(repository: Repository, config: Config) -> None:
    """Adds the section once for each project, and leaves the rest of the file as it is."""
    flags = ["--config", config.place.file] * bool(config.folder)
    flags += ["--allow-code"] * config.runs_code
    check = shell.join("promptreg", "check", "--changed", "--no-weakening", *flags)
    heading = "## Prompt checks" + (config.folder and f" in {config.folder}")
    add_text(repository.root, "AGENTS.md", heading, _SECTION.format(heading=heading, check=check))

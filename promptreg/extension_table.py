"""The one place where the core names its extensions. Each row is imported only when it is used."""

_SOURCES = "promptreg.extensions.sources"
_IMPORTERS = "promptreg.extensions.importers"
_DIAGNOSIS = "promptreg.extensions.diagnosis"

# Each command's module and summary, as in cli/dispatch.py.
COMMANDS = {
    "blame": (f"{_DIAGNOSIS}.commands.blame", "find which lines of a prompt edit broke a case"),
    "coverage": (
        f"{_DIAGNOSIS}.commands.coverage",
        "find the instructions that no case would miss",
    ),
    "show": (f"{_DIAGNOSIS}.commands.show", "print a case's request, stored reply and checks"),
    "try": (f"{_DIAGNOSIS}.commands.try_reply", "run a case's checks on a reply of yours"),
    "accept": (
        f"{_DIAGNOSIS}.commands.accept",
        "take a case's new reply as intended, or mark a known failure",
    ),
    "calibrate": (
        f"{_DIAGNOSIS}.commands.calibrate",
        "test the judge on the cases' safe and unsafe examples",
    ),
    "log": (f"{_DIAGNOSIS}.commands.log", "show scores across git history, from recordings"),
    "discover": (
        f"{_SOURCES}.discovery.command",
        "list what looks like a prompt in the repository",
    ),
    "import": (f"{_IMPORTERS}.promptfoo.command", "convert a promptfoo configuration"),
}

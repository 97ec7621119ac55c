"""The one place where the core names its extensions. Each row is imported only when it is used."""

from importlib import import_module
from typing import Any, NamedTuple

_SOURCES = "promptreg.extensions.sources"
_APPS = "promptreg.extensions.apps"
_IMPORTERS = "promptreg.extensions.importers"
_DIAGNOSIS = "promptreg.extensions.diagnosis"


def load(row: str) -> Any:
    """Imports what a row names, which is `module:name`."""
    module, _, name = row.partition(":")
    return getattr(import_module(module), name) if name else import_module(module)


# Each command's module and summary, as in cli/dispatch.py.
COMMANDS = {
    "blame": (f"{_DIAGNOSIS}.commands.blame", "find which lines of a prompt edit broke a case"),
    "coverage": (
        f"{_DIAGNOSIS}.commands.coverage",
        "find the instructions that no case would miss",
    ),
    "suggest": (f"{_DIAGNOSIS}.commands.suggest", "draft a case for each unguarded instruction"),
    "show": (f"{_DIAGNOSIS}.commands.show", "print a case's request, stored reply and checks"),
    "try": (f"{_DIAGNOSIS}.commands.try_reply", "run a case's checks on a reply of yours"),
    "accept": (
        f"{_DIAGNOSIS}.commands.accept",
        "take a case's new reply as intended, or mark a known failure",
    ),
    "calibrate": (
        f"{_DIAGNOSIS}.commands.calibrate",
        "test the judge on the cases' example replies",
    ),
    "log": (f"{_DIAGNOSIS}.commands.log", "show scores across git history, from recordings"),
    "discover": (
        f"{_SOURCES}.discovery.command",
        "list what looks like a prompt in the repository",
    ),
    "import": (f"{_IMPORTERS}.promptfoo.command", "convert a promptfoo configuration"),
}
# What a flag hands a command of the core over to.
ADD_FROM = f"{_IMPORTERS}.logs.command:add_from_logs"
ADD_MAPPED = f"{_IMPORTERS}.tables.command:add_from_tables"
CHECK_MODEL = f"{_DIAGNOSIS}.models.command:run"
COMPARE_MODELS = f"{_DIAGNOSIS}.models.check:compare_models"


class ConfigSection(NamedTuple):
    """A key of promptreg.yaml that declares versions by name. Unused, it imports nothing."""

    summary: str
    # Its FieldType.
    field: str
    # Given the configuration, the names that are taken, and the reader, it yields the versions.
    read_versions: str
    # Given a version, the base's, and their projects, it yields each key that guards less, and how.
    weakenings: str
    # Given a declaration, its cases and the reader, it refuses the cases that do not fit it.
    check_cases: str = ""
    # Pairs of a rule's name and its function, as in lint/linter.py.
    lint_rules: tuple[tuple[str, str], ...] = ()
    # Given the suite, it returns what picks the part of a line that a finding may show.
    excerpts: str = ""
    # As `Version.runs_code`, for what is set up before any version is known.
    runs_code: bool = False


SECTIONS = {
    "sources": ConfigSection(
        "Prompts that are read where the application keeps them, by name.",
        f"{_SOURCES}.declaration:SOURCES",
        f"{_SOURCES}.declared:read_versions",
        f"{_SOURCES}.weakening:weakenings",
        lint_rules=(
            ("source-unguarded", f"{_SOURCES}.lint_rules:source_unguarded"),
            ("front-matter", f"{_SOURCES}.lint_rules:front_matter"),
        ),
        excerpts=f"{_SOURCES}.excerpts:PromptLines",
    ),
    "apps": ConfigSection(
        "Applications whose own code is run, by name.",
        f"{_APPS}.declaration:APPS",
        f"{_APPS}.loading:read_apps",
        f"{_APPS}.weakening:weakenings",
        check_cases=f"{_APPS}.loading:refuse_unfit_cases",
        runs_code=True,
    ),
}

# For a project with either section, the `CodeReview` of a change, as in gate/code_review.py.
CODE_REVIEW = f"{_SOURCES}.guarding.review:CodeReview"

# For each `Version.kind` but a prompt, the `Starter` of its subjects, as in run/subject.py.
SUBJECTS = {"application": f"{_APPS}.starter:AppStarter"}

# Each style of template, as in prompts/templates/template.py.
STYLES = {
    "format": f"{_SOURCES}.styles.format_strings:STYLE",
    "jinja": f"{_SOURCES}.styles.jinja:STYLE",
    "mustache": f"{_SOURCES}.styles.mustache:STYLE",
    "handlebars": f"{_SOURCES}.styles.handlebars:STYLE",
    # No setting names this one: it comes with a .prompt.yml file.
    "github_models": f"{_SOURCES}.prompt_files.github_placeholders:STYLE",
}

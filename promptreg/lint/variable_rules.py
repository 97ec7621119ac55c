"""Rules that compare templates with the variables that cases supply."""

import re
from collections.abc import Iterator

from promptreg import limits
from promptreg.checks.case import Case, Need
from promptreg.checks.placeholders import placeholders
from promptreg.checks.table import COLUMN_KINDS
from promptreg.lint.scope import active_prompts, cases_to_run, warning
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Fault, Invalid, Level, Place
from promptreg.prompts.templates.allowance import size_of
from promptreg.prompts.templates.errors import MissingVariable, TemplateError, TooMuch
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import PromptVersion
from promptreg.suite.case_format import CASE
from promptreg.suite.loading import Prompt, Suite
from promptreg.wording import did_you_mean, nearest

_CODE = re.compile(
    r"^[ \t>]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)"
    r".*?(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)"
    r"|(?<!`)(?P<span>`++)[^\n]*?(?<!`)(?P=span)(?!`)",
    re.DOTALL | re.MULTILINE,
)
_JINJA_START = re.compile(r"\{%[-+]?\s*(?P<name>if|for)\b")
# A section, an inverted one, a parent, a block, a helper with any arguments, or a raw block.
_MUSTACHE_START = re.compile(r"\{\{~?\s*[#^<$][^{}]*\}\}|\{\{\{\{\s*\w[^{}]*\}\}\}\}")
_MUSTACHE_END = re.compile(r"\{\{~?\s*/[^{}]*\}\}")
# After this tag, blocks are written with other marks than braces.
_NEW_DELIMITERS = re.compile(r"\{\{=\s*[^\s=]+\s+[^\s=]+\s*=\}\}")
_ONLY_HANDLEBARS = re.compile(r"\{\{(?:[~{]|\s*[#^]\s*(?:[>*]|[^\s{}]+\s+[^\s}]))")
# A placeholder of Go's templates, Semantic Kernel, ERB or EJS. No style fills these.
OTHER_SYNTAX = re.compile(
    r"\{\{-?\s*(?:(?:if|range|with)\s+)?[.$][A-Za-z_][^{}\n]*\}\}|<%[=-][^<>\n]+%>"
)


def _prose(text: str) -> str:
    """Blanks code spans and fences, where a prompt may well talk about templates."""
    return _CODE.sub(lambda code: " " * len(code[0]), text)


def _unrendered_blocks(template: Template) -> Iterator[tuple[int, str]]:
    """Yields the offset of each language's first block, and the style that would render it."""
    if template.style in ("jinja", "mustache", "handlebars", "none"):
        return
    signs = (_JINJA_START, _MUSTACHE_END, _NEW_DELIMITERS)
    if not any(sign.search(template.text) for sign in signs):
        return
    prose = _prose(template.text)
    if (start := _JINJA_START.search(prose)) and f"end{start['name']}" in template.text:
        yield start.start(), "jinja"
    if start := _NEW_DELIMITERS.search(prose):
        yield start.start(), "mustache"
    elif (start := _MUSTACHE_START.search(prose)) and _MUSTACHE_END.search(prose, start.end()):
        yield start.start(), "handlebars" if _ONLY_HANDLEBARS.search(prose) else "mustache"


def _spelling(name: str, style: str) -> str:
    return f"{{{name}}}" if style in ("single", "format", "none") else f"{{{{{name}}}}}"


def _missing(template: Template, variables: Json) -> list[str]:
    absent = [name for name in template.placeholders if name not in variables]
    if template.style in ("double", "single", "none") and not template.fields:
        # Rendering every case would be slow, and only a long value or many places can be too much.
        sizes = (size_of(variables.get(name, "")) for name in template.placeholders)
        if absent or max(sizes, default=0) * template.text.count("{") <= limits.FILE_BYTES:
            return absent
    try:
        template.render(variables)  # only rendering tells if a name may be left out
    except MissingVariable as error:
        return absent if template.style in ("format", "none") else [error.name]
    return []


def _missing_remedy(name: str, template: Template, version: PromptVersion, case: Case) -> str:
    in_table = case.place.file.lower().endswith((".csv", ".tsv"))
    if in_table and name == "input":
        return "Add a column named `input`."
    if in_table and (name in CASE.fields or name in COLUMN_KINDS):
        return f"Name the column `vars.{name}`: `{name}` alone is a case key or a check."
    remedy = "Add a column for it" if in_table else "Give it under `vars`"
    if template.style in ("double", "single"):
        remedy += f", or write \\{_spelling(name, template.style)} for the text itself"
    return did_you_mean(name, case.vars.keys() - version.variables, remedy + ".")


def missing_variable(suite: Suite) -> Iterator[Fault]:
    for version, cases in active_prompts(suite):
        find = _script_faults if version.script else _message_faults
        for case in cases:
            try:
                yield from find(version, case)
            except Invalid as past_limit:  # each further case could take as long
                yield past_limit.fault
                break


def _unrendered(error: TemplateError, template: Template, case: Case) -> Fault:
    """Turns a template's error into a fault. Raises Invalid if the template is past a limit."""
    place = template.place_of_line(error.line)
    if isinstance(error, TooMuch):
        raise Invalid("parse-error", place, f"{error}, for the case {case.id}", error.remedy)
    return Fault("missing-variable", place, str(error), error.remedy, case=case.id)


def _message_faults(version: PromptVersion, case: Case) -> Iterator[Fault]:
    variables, templates = version.defaults | case.vars, version.templates
    resumes = version.resumes(variables, case.history)
    for template in templates[:-1] if resumes and version.user else templates:
        try:
            names = _missing(template, variables)
        except TemplateError as error:
            yield _unrendered(error, template, case)
            continue
        if not names:
            yield from _misspelled(template, version, case)
        for name in names:
            yield Fault(
                "missing-variable",
                template.place_at(template.placeholders.get(name, 0)),
                f"{_spelling(name, template.style)} has no value",
                _missing_remedy(name, template, version, case),
                case=case.id,
            )
    if not (version.user or resumes or "input" in case.vars or case.attachments):
        user = "user.md" if version.name else "`user`"
        message = f"no `input`, which is the user message since {version.path} has no {user}"
        remedy = f"Give the case an `input`, or add a {user} that uses its variables."
        yield Fault("missing-variable", case.place, message, remedy, case=case.id)


def _misspelled(template: Template, version: PromptVersion, case: Case) -> Iterator[Fault]:
    """Warns of a misspelled name that may be left out, since it prints and fails nothing."""
    for name, offset in template.placeholders.items():
        if name in case.vars or name in version.defaults:
            continue
        if meant := nearest(name, case.vars.keys() - version.variables):
            message = f"`{name}` is left empty, while nothing uses the case's `{meant}`"
            place = template.place_at(offset)
            yield warning("missing-variable", place, message, "Spell them the same.", case.id)


def _script_faults(version: PromptVersion, case: Case) -> Iterator[Fault]:
    try:
        version.render(case.vars, case.history, case.attachments)
    except TemplateError as error:
        yield _unrendered(error, version.templates[0], case)
    else:
        yield from _misspelled(version.templates[0], version, case)
    body, variables = version.templates[0], version.defaults | case.vars
    for doubt in version.script.doubts(body, variables) if version.script else ():
        place = body.place_of_line(doubt.line)
        remedy = "Correct the template or the variables, so that every runtime sends the same."
        yield warning("missing-variable", place, str(doubt), remedy, case.id)


def _supplied(case: Case) -> set[str]:
    """Returns the case's variables that only a template could use."""
    return set() if case.needs(Need.CODE) else case.vars.keys() - case.check_variables


def input_unused(suite: Suite) -> Iterator[Fault]:
    for version, cases in active_prompts(suite):
        if version.variables or not version.user:
            continue
        if names := sorted({name for case in cases for name in _supplied(case)}):
            style, where = version.user.style, _settings_file(version)
            remedy = f"Put {_spelling(names[0], style)} in {version.user.place_at(0).file}"
            yield Fault(
                "input-unused",
                version.user.place_at(0),
                "the prompt uses no variable, so the cases' input never reaches the model",
                "Choose a `template` other than none."
                if style == "none"
                else f"{remedy}, or set `template` in {where} to the syntax that you use.",
            )


def _other_spelling(name: str, version: PromptVersion) -> tuple[Place, str, str] | None:
    word = re.escape(name)
    spellings = rf"\$?\{{+[ \t]*{word}[ \t]*(?:[.|][^{{}}\n]*)?\}}+|\${word}\b"
    for template in version.templates:
        for match in re.finditer(rf"(?<![\\{{])(?:{spellings})", template.text):
            # In these styles, such braces are left standing only on purpose, as by `raw`.
            if not (template.style in ("jinja", "handlebars") and match[0].startswith("{{")):
                return template.place_at(match.start()), match[0], template.style
    return None


def _in_judges_prompt(suite: Suite) -> Iterator[Fault]:
    judge = suite.config.judge
    if not judge or "{" not in judge.values.get("prompt", ""):
        return
    prose = _CODE.sub("", judge.values["prompt"])
    supplied = {name for case in cases_to_run(suite) for name in case.vars}
    found = [each[0] for each in placeholders(prose)]
    found += (each[0] for each in re.finditer(r"\$?\{(\w+)\}(?!\})", prose) if each[1] in supplied)
    if found:
        message = f"{found[0]} is sent as it is, since the judge's `prompt` is never filled"
        remedy = "Remove it: the judge is shown the conversation. A `rubric` can have placeholders."
        yield warning("placeholder-style", judge.places["prompt"], message, remedy)


def _foreign_placeholder(template: Template, *, is_source: bool) -> re.Match[str] | None:
    if template.style not in ("double", "single") or not OTHER_SYNTAX.search(template.text):
        return None
    # An application's own template fills what stands in a fence too.
    return OTHER_SYNTAX.search(template.text if is_source else _prose(template.text))


def placeholder_style(suite: Suite) -> Iterator[Fault]:
    yield from _in_judges_prompt(suite)
    for version, cases in active_prompts(suite):
        where = _settings_file(version)
        # The application fills a source's, so the text that is tested is not the one it sends.
        level: Level = "warning" if version.name else "error"
        for template in version.templates:
            if foreign := _foreign_placeholder(template, is_source=not version.name):
                message = f"{foreign[0]} is sent as it is, since no style of template fills it"
                remedy = (
                    "Test the code that fills it, under `apps`. If it is meant as text, set "
                    f"`template: none` in {where}."
                )
                place = template.place_at(foreign.start())
                yield Fault("placeholder-style", place, message, remedy, level)
            for offset, style in _unrendered_blocks(template):
                message = f"this {style.title()} block is sent as it is"
                remedy = f"Set `template: {style}` in {where}."
                yield warning("placeholder-style", template.place_at(offset), message, remedy)
        with_more = (case for case in cases if not case.vars.keys() <= version.variables)
        unused = {name for case in with_more for name in _supplied(case)} - version.variables
        for name in sorted(unused):
            if (found := _other_spelling(name, version)) and (style := found[2]) != "none":
                message = f"{found[1]} is sent as it is, although cases supply `{name}`"
                remedy = f"Write {_spelling(name, style)}, or change `template` in {where}."
                yield Fault("placeholder-style", found[0], message, remedy, level)


def _settings_file(version: PromptVersion) -> str:
    return "model.yaml" if version.name else "the source's `settings`"


def unused_variable(suite: Suite) -> Iterator[Fault]:
    for prompt in suite.prompts.values():
        # With no variable at all in use, input-unused says more.
        if all(not v.damaged and (v.variables or not v.active) for v in prompt.versions):
            yield from _unused_in(prompt)


def _unused_in(prompt: Prompt) -> Iterator[Fault]:
    used = {name for version in prompt.versions for name in version.variables}
    in_checks = {(case.place.file, name) for case in prompt.cases for name in case.check_variables}
    explained: dict[tuple[str, frozenset[str]], bool] = {}
    for case in prompt.cases:
        if case.skip or case.damaged or case.vars.keys() <= used:
            continue
        lacking = frozenset(used - case.vars.keys())
        for name in sorted(_supplied(case) - used):
            if (name, lacking) not in explained:
                explained[name, lacking] = bool(nearest(name, lacking)) or any(
                    _other_spelling(name, each.as_prompt)
                    for each in prompt.versions
                    if each.active and each.as_prompt
                )
            if explained[name, lacking] or (case.place.file, name) in in_checks:
                continue
            place = (
                case.place.key("input") if name == "input" else case.place.child("vars").key(name)
            )
            remedy = "Use it in the prompt or a check, or remove it."
            yield warning("unused-variable", place, f"nothing uses `{name}`", remedy, case.id)

"""How much a path, a name and a text look like a prompt's."""

import re

from promptreg.parsing.findings import Source
from promptreg.prompts.templates.errors import TemplateError
from promptreg.prompts.templates.template import Template

# A prompt needs this many points to be listed.
ENOUGH = 3
_ELSEWHERE = re.compile(
    r"""(?ix)
    (^|/) (tests? | __tests__ | testdata | test_data | fixtures | __mocks__ | e2e | cassettes
        | docs? | node_modules | vendor | site-packages | dist | build | migrations | locales?
        | i18n | \.(?!github/)[^/]+ | \.github/(?!prompts/)[^/]+ ) /
    | (^|/) (test_[^/]* | conftest\.py | promptreg\.ya?ml | promptfoo[^/]* | action\.ya?ml
        | package[^/]*\.json
        | (agents|claude|gemini|skill|readme|changelog|contributing|license|copilot-instructions)
          (\.[\w-]+)?\.(md|txt) ) $
    | [._](test|spec|min|d|stories)\.\w+$ | \.(prompt|instructions|chatmode|agent)\.md$
    """
)
_ADDRESSES_A_MODEL = re.compile(
    r"(?im)^\W*(you are|you['\u2019]re) (an?|the|[A-Z]\w+,)"
    r"|\b(your (task|job|role|goal) is|act as an?)\b"
)
_INSTRUCTS = re.compile(
    r"(?im)(^\W*|[.:] )(answer|respond|reply|summari[sz]e|classify|extract|translate|rewrite|write"
    r"|generate|analy[sz]e|evaluate|given|based on|use the following|always|never|do not|return)\b"
    r"|\b(you (must|should|will)|step by step)\b"
)
_SQL = (
    r"(?-i:SELECT\b.*\bFROM)|select\s+(\*|[\w.]+(,\s*[\w.]+)*)\s+from|insert\s+into|delete\s+from"
    r"|update\s+\S+\s+set|(?-i:(CREATE|ALTER|DROP) (TABLE|INDEX|VIEW))|with\s+\w+\s+as\s*\("
)
_OTHER_LANGUAGE = re.compile(
    rf"(?is)\s*(?:(?:--[^\n]*\s*)*{_SQL}|<!doctype|<html|<\?xml|<svg|<div|#!/|usage:)"
)
# Colours for a terminal, in the markup of rich or prompt_toolkit, or as escape codes.
_STYLE = r"(?:bold|dim|italic|(?:bright_|ansi)?(?:red|green|yellow|blue|magenta|cyan|white))"
_TERMINAL_MARKUP = re.compile(rf"\[{_STYLE}\b[\w #]*\].*\[/|</ansi\w+>|\x1b\[\d", re.DOTALL)
_STRONG_WORDS = {"prompt", "prompts", "instruction", "instructions", "persona", "backstory"}
_WEAK_WORDS = {"system", "template", "templates", "user", "human", "messages"}
_OTHER_WORDS = {"error", "errors", "help", "usage", "warning", "sql", "query", "html", "email"}
_OTHER_WORDS |= {"description", "doc", "license", "banner", "label", "placeholder", "title"}


def is_elsewhere(path: str) -> bool:
    """Whether the path is in docs, tests, others' code, or instructions for coding assistants."""
    return bool(_ELSEWHERE.search(path))


def words_of(name: str) -> list[str]:
    return re.findall(r"[a-z]+|[0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())


def has_hint(name: str) -> bool:
    return not (_STRONG_WORDS | _WEAK_WORDS).isdisjoint(words_of(name))


def is_prose(text: str) -> bool:
    """Whether it has several words, or a stretch of a script that has no spaces."""
    return len(text.split(maxsplit=3)) > 3 or bool(re.search(r"[\u3040-\u9fff]{6}", text))


def points(path: str, name: str, text: str, *, is_sent: bool, has_variables: bool) -> int:
    """Scores how like a prompt it is. `is_sent` says that the code sends it as a message."""
    if _OTHER_LANGUAGE.match(text) or not (is_prose(text) or has_variables or is_sent):
        return 0
    if _TERMINAL_MARKUP.search(text) and not (is_sent or _ADDRESSES_A_MODEL.search(text)):
        return 0
    own, around = set(words_of(name)), set(words_of(path))
    asks_a_person = (
        len(text) < 120 and not has_variables and text.endswith((": ", "? ", "> ", "] "))
    )
    return (
        4 * is_sent
        + 3 * bool(own & _STRONG_WORDS)
        + bool(own & _WEAK_WORDS) * (1 + has_variables)
        + 2 * bool(around & _STRONG_WORDS)
        + 3 * bool(_ADDRESSES_A_MODEL.search(text))
        + bool(_INSTRUCTS.search(text))
        + (len(text) > 200 and bool((own | around) & _STRONG_WORDS))
        - 3 * bool(own & _OTHER_WORDS and not own & _STRONG_WORDS)
        - 5 * asks_a_person
    )


def role_of(name: str, text: str, *, has_variables: bool) -> str:
    words = set(words_of(name))
    if words & {"user", "human"}:
        return "user"
    if words & {"system", "sys", "instruction", "instructions", "persona"}:
        return "system"
    return "user" if has_variables and not _ADDRESSES_A_MODEL.match(text) else "system"


def style_of(text: str) -> str:
    """Guesses the style of template from the text alone."""
    if re.search(r"\{\{[#^>]", text):
        style = "handlebars" if re.search(r"\{\{#(if|each|unless|with) ", text) else "mustache"
    elif re.search(
        r"\{%-?\s*(if|for|include|extends|set|macro|import|from)\b|\{\{\s*\w+\s*[.|\[]", text
    ):
        style = "jinja"
    elif _names(text, "single"):
        # Under str.format, a literal brace is written twice.
        style = "format" if _names(text, "format") else "single"
    else:
        style = "double"
    return style if _names(text, style) or style == "jinja" else "none"


def _names(text: str, style: str) -> list[str]:
    try:
        return list(Template(text, style, Source("")).placeholders)
    except TemplateError:
        return []

"""Jinja2: sandboxed, strict about missing names, and bounded."""

import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NoReturn

import jinja2
from jinja2 import meta, nodes

from promptreg.extensions.sources.styles.includes import Include, Includes
from promptreg.extensions.sources.styles.jinja_bounds import BoundedEnvironment, allowed, counted
from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.allowance import joined
from promptreg.prompts.templates.errors import MissingVariable, TemplateError
from promptreg.prompts.templates.template import RenderOptions, Style, Template

_UNKNOWN = "_applications_own"
# These may hand a missing variable on, to be tested under another name.
_PASS_ON = (nodes.Assign, nodes.With, nodes.Call, nodes.Macro, nodes.List, nodes.Tuple, nodes.Dict)


def _as_json(value: Any) -> Any:
    return as_text(value) if value is None or isinstance(value, bool | list | dict) else value


class _TestableUndefined(jinja2.Undefined):
    """A variable that a case leaves out. It may be tested, as in the application, but not used."""

    def __str__(self) -> NoReturn:
        self._fail_with_undefined_error()

    def __iter__(self) -> NoReturn:
        self._fail_with_undefined_error()


@jinja2.pass_context
def _applications_own(_context: Any, _value: Any, name: str) -> NoReturn:
    raise TemplateError(f"`{name}` is not Jinja's own, so only the application can apply it")


class _Loader(jinja2.BaseLoader):
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts

    def load(
        self, environment: jinja2.Environment, name: str, globals: Any = None
    ) -> jinja2.Template:
        if name not in self._texts:
            raise jinja2.TemplateNotFound(name)
        code = environment.compile(_tree(environment, self._texts[name]), name)
        return environment.template_class.from_code(environment, code, globals or {})


@lru_cache(maxsize=256)
def _environment(
    habits: RenderOptions, includes: tuple[tuple[str, str], ...] = ()
) -> BoundedEnvironment:
    options: dict[str, Any] = {"undefined": _TestableUndefined}
    if not habits.native:
        options = {
            "undefined": jinja2.StrictUndefined,
            "keep_trailing_newline": True,
            "finalize": _as_json,
        }
    if habits.lenient:
        options["undefined"] = jinja2.Undefined
    options |= dict(habits.options)
    try:
        environment = BoundedEnvironment(loader=_Loader(dict(includes)), **options)
    except AssertionError:
        raise TemplateError("two of Jinja's tags are set to start the same way") from None
    # Random text would give the same files a new key on every run.
    del environment.filters["random"], environment.globals["lipsum"]
    if habits.native:
        environment.filters[_UNKNOWN] = environment.tests[_UNKNOWN] = _applications_own
    return environment


def _tree(environment: jinja2.Environment, text: str) -> nodes.Template:
    """Parses the text with its work counted, and the application's filters put off until used."""
    tree = environment.parse(text)
    for use in list(tree.find_all((nodes.Filter, nodes.Test))):
        known = environment.filters if isinstance(use, nodes.Filter) else environment.tests
        if use.name not in known and _UNKNOWN in known:
            use.name, use.args, use.kwargs = _UNKNOWN, [nodes.Const(use.name)], []
    counted(tree).set_environment(environment)
    return tree


@contextmanager
def _syntax_errors() -> Iterator[None]:
    try:
        yield
    except jinja2.TemplateSyntaxError as error:
        raise TemplateError(f"not valid Jinja: {error.message}", error.lineno) from None
    except (RecursionError, SyntaxError, ValueError):
        raise TemplateError("the template is too complex to compile") from None


@lru_cache(maxsize=256)
def _compile(environment: BoundedEnvironment, text: str) -> jinja2.Template:
    with _syntax_errors():
        return environment.from_string(_tree(environment, text))


def _environment_of(template: Template) -> BoundedEnvironment:
    includes = tuple((name, each.text) for name, each in template.includes.items())
    return _environment(template.habits, includes)


def _placeholders(text: str, template: Template) -> dict[str, int]:
    environment = _environment_of(template)
    _compile(environment, text)
    with _syntax_errors():
        own, *included = (
            _tree(environment, each)
            for each in (text, *(t.text for t in template.includes.values()))
        )
        names = {name for tree in included for name in meta.find_undeclared_variables(tree)}
        # An included template also sees what the one around it has set.
        names -= {
            name.name
            for tree in (own, *included)
            for name in tree.find_all(nodes.Name)
            if name.ctx != "load"
        }
        names |= meta.find_undeclared_variables(own)
    uses = {name: re.search(rf"\{{[{{%][^}}]*?\b{name}\b", text) for name in sorted(names)}
    return {name: use.start() if use else 0 for name, use in uses.items()}


def _includes(text: str, template: Template) -> Iterator[Include]:
    with _syntax_errors():
        tree = _environment(template.habits).parse(text)
    node: Any
    for node in tree.find_all((nodes.Include, nodes.Import, nodes.FromImport, nodes.Extends)):
        named = node.template
        options = named.items if isinstance(named, nodes.List | nodes.Tuple) else [named]
        for option in options:
            if not (isinstance(option, nodes.Const) and isinstance(option.value, str)):
                message = "the name of the template to pull in is not a plain text"
                raise TemplateError(message, node.lineno)
            optional = len(options) > 1 or getattr(node, "ignore_missing", False)
            yield Include(option.value, node.lineno, (option.value.lstrip("/"),), optional)


def _needs(template: Template, absent: frozenset[str]) -> set[str]:
    def names(node: nodes.Node) -> set[str]:
        return {e.name for e in (node, *node.find_all(nodes.Name)) if isinstance(e, nodes.Name)}

    def allows_absence(node: nodes.Node) -> bool:
        return isinstance(node, nodes.Filter | nodes.Test) and bool(
            (isinstance(node, nodes.Test) or node.name in ("default", "d")) and names(node) & absent
        )

    def needed(node: nodes.Node) -> set[str]:
        if isinstance(node, nodes.Name):
            return {node.name}
        if isinstance(node, nodes.If | nodes.CondExpr) and names(node.test) & absent:
            # With the library's own defaults, a missing variable is false.
            return set() if template.habits.native else needed(node.test)
        if isinstance(node, nodes.And | nodes.Or) and names(node.left) & absent:
            return set() if template.habits.native else needed(node.left)
        if allows_absence(node) or isinstance(node, _PASS_ON):
            return set()
        return {name for child in node.iter_child_nodes() for name in needed(child)}

    tree = _environment(template.habits).parse(template.text)
    own = {each.name for each in tree.find_all(nodes.Name) if each.ctx != "load"}
    return needed(tree) & (absent - own)


def _is_called(name: str, text: str, template: Template) -> bool:
    calls = _environment(template.habits).parse(text).find_all(nodes.Call)
    return any(isinstance(call.node, nodes.Name) and call.node.name == name for call in calls)


def _render(text: str, template: Template, variables: Mapping[str, Any]) -> str:
    environment = _environment_of(template)
    compiled = _compile(environment, text)
    try:
        with _syntax_errors():  # compiled before the clock starts
            for name in template.includes:
                environment.get_template(name)
        with allowed():
            return joined(compiled.generate(variables))
    except TemplateError as error:
        error.line = _line_of(error)
        raise
    except ImportError:
        raise
    except Exception as error:  # a template can raise anything that a Python expression can
        if undefined := re.fullmatch(r"'(\w+)' is undefined", str(error)):
            if _is_called(undefined[1], text, template):
                message = f"`{undefined[1]}` is a function that only the application has"
                raise TemplateError(message) from None
            raise MissingVariable(undefined[1]) from None
        message = f"Jinja failed: {str(error) or type(error).__name__}"
        raise TemplateError(message, _line_of(error)) from None


def _line_of(error: Exception) -> int:
    """Finds the error's line in the outermost template.

    Jinja's frames have the template's lines.
    """
    frames = traceback.walk_tb(error.__traceback__)
    return next((line for frame, line in frames if frame.f_code.co_filename == "<template>"), 1)


STYLE = Style(
    _placeholders, _render, r"(?s:\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\})", Includes(_includes), _needs
)

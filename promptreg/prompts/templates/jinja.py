"""Jinja2: sandboxed, strict about missing names, and bounded."""

import re
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment

from promptreg import limits
from promptreg.errors import raise_if_broken_install
from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.errors import MissingVariable, TemplateError

_steps_taken: ContextVar[int] = ContextVar("steps_taken")


def _step() -> None:
    _steps_taken.set(_steps_taken.get(0) + 1)
    if _steps_taken.get() > limits.TEMPLATE_STEPS:
        raise TemplateError(f"the template takes more than {limits.TEMPLATE_STEPS:,} steps")


@jinja2.pass_context
def _counted(_context: Any, items: Any) -> Iterator[Any]:
    for item in items:
        _step()
        yield item


class _Environment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("*", "**"))

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "**":
            too_large = abs(right) > 64 or abs(left) > 2**64
        else:
            text, times = (right, left) if isinstance(left, int) else (left, right)
            too_large = isinstance(text, str | list) and len(text) * times > limits.FILE_BYTES
        if too_large:
            raise TemplateError(f"the result of `{operator}` is too large")
        return super().call_binop(context, operator, left, right)

    def call(self, context: Any, callee: Any, /, *arguments: Any, **options: Any) -> Any:
        _step()
        return super().call(context, callee, *arguments, **options)


def _as_json(value: Any) -> Any:
    return as_text(value) if value is None or isinstance(value, bool | list | dict) else value


_ENVIRONMENT = _Environment(
    undefined=jinja2.StrictUndefined, keep_trailing_newline=True, finalize=_as_json
)
_ENVIRONMENT.filters["_counted"] = _counted
# Random text would give the same files a new key on every run.
del _ENVIRONMENT.filters["random"], _ENVIRONMENT.globals["lipsum"]


@lru_cache(maxsize=256)
def _compile(text: str) -> tuple[jinja2.Template, list[str]]:
    try:
        tree = _ENVIRONMENT.parse(text)
        names = sorted(meta.find_undeclared_variables(tree))
        for loop in list(tree.find_all(nodes.For)):
            loop.iter = nodes.Filter(loop.iter, "_counted", [], [], None, None, lineno=loop.lineno)
        return _ENVIRONMENT.from_string(tree.set_environment(_ENVIRONMENT)), names  # type: ignore[arg-type]
    except jinja2.TemplateSyntaxError as error:
        raise TemplateError(f"not valid Jinja: {error.message}", error.lineno) from None
    except (RecursionError, SyntaxError, ValueError) as error:
        raise_if_broken_install(error)
        raise TemplateError("the template is too complex to compile") from None


def names_in(text: str) -> list[str]:
    return _compile(text)[1]


def render(text: str, variables: Mapping[str, Any]) -> str:
    template = _compile(text)[0]
    _steps_taken.set(0)
    pieces, size = [], 0
    try:
        for piece in template.generate(variables):
            pieces.append(piece)
            size += len(piece)
            if size > limits.FILE_BYTES:
                raise TemplateError("the template renders to more than 16 MiB")
    except TemplateError:
        raise
    except Exception as error:  # a template can raise anything that a Python expression can
        raise_if_broken_install(error)
        if undefined := re.fullmatch(r"'(\w+)' is undefined", str(error)):
            raise MissingVariable(undefined[1]) from None
        raise TemplateError(f"Jinja failed: {error or type(error).__name__}") from None
    return "".join(pieces)

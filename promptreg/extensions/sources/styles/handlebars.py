"""Handlebars, by dotpromptz-handlebars, which reads only plain data.

The library has no bounds, and cannot tell a printed name from a tested one. So its tree is
rewritten to call helpers of ours. That leans on its internals, and is why its version is pinned.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from dotpromptz_handlebars import (
    Block,
    HelperFn,
    HelperOptions,
    InlinePartial,
    Mustache,
    Node,
    Partial,
    PartialBlock,
    SafeString,
    Text,
)
from dotpromptz_handlebars._compiler import _lookup_helper
from dotpromptz_handlebars._render import render_program

from promptreg.extensions.sources.prompt_files import dotprompt_helpers
from promptreg.extensions.sources.styles.handlebars_syntax import (
    LITERAL,
    PATH,
    TAGS,
    offset_of,
    parse,
    variables_in,
    walk,
)
from promptreg.extensions.sources.styles.includes import Include, Includes
from promptreg.extensions.sources.styles.indents import size_of_indents
from promptreg.parsing.js_conversions import utf16_length
from promptreg.parsing.scalars import as_text
from promptreg.prompts.templates.allowance import Allowance, require_size, size_of
from promptreg.prompts.templates.errors import MissingVariable, TemplateError, line_at
from promptreg.prompts.templates.template import Style, Template

# The option for the body of a .prompt file. The option `optional` lists names that may be absent.
DOTPROMPT = ("library", "dotprompt")
# A node takes this library about as long as twenty steps take Jinja.
_STEPS_PER_NODE = 20
_LENGTH = re.compile(r"""("[^"]*"|'[^']*')|([^\s()="']+)\.length(?![^\s)])""")


def _helpers(template: Template) -> dict[str, HelperFn]:
    own = dotprompt_helpers.HELPERS if DOTPROMPT in template.habits.options else {}
    return {"lookup": _lookup_helper, "log": lambda values, options: "", **own}


def _is_path(call: Mapping[str, Any], helpers: frozenset[str]) -> bool:
    return not (call["args"] or call["hash"] or call["literal"] or call["name"] in helpers)


def _with_lengths(token: str) -> str:
    """Turns `length` into a helper.

    JavaScript's lists and texts have one, but not the library's.
    """
    return _LENGTH.sub(lambda match: match[1] or f"($length {match[2]})", token)


def _helper_call(name: str, *arguments: str, body: Node | None = None) -> Block:
    call = {"name": name, "args": list(arguments), "hash": {}, "params": []}
    return Block(call, [body] if body else [], [])


def _rewritten(node: Node, helpers: frozenset[str]) -> Node:
    if isinstance(node, Mustache | Block):
        call: dict[str, Any] = node.call | {
            "args": [_with_lengths(each) for each in node.call["args"]],
            "hash": {key: _with_lengths(each) for key, each in node.call["hash"].items()},
        }
        if _is_path(call, helpers):
            call["name"] = _with_lengths(call["name"])
        if isinstance(node, Block):
            block = Block(call, _counted(node.body, helpers), _counted(node.inverse, helpers))
            prints_value = call["name"] in helpers and not call["name"].endswith("Equals")
            return _helper_call("$printed", body=block) if prints_value else block
        printed = node.call["name"] if _is_path(node.call, helpers) else ""
        if call["name"] == "json" and call["args"] and not LITERAL.fullmatch(call["args"][0]):
            printed = node.call["args"][0]
        if path := PATH.match(printed):
            scope, name = path[1][:-1] or "this", f'"{path[2] or path[3]}"'
            arguments = _with_lengths(printed), scope, name, "true" if node.raw else "false"
            return _helper_call("$variable", *arguments, body=replace(node, call=call))
        return _helper_call("$printed", body=replace(node, call=call))
    if isinstance(node, PartialBlock | InlinePartial):
        return replace(node, body=_counted(node.body, helpers))
    if isinstance(node, Partial) and node.indent:
        return _helper_call("$indented", f'"{node.indent}"', body=replace(node, indent=""))
    return node


def _counted(nodes: list[Node], helpers: frozenset[str]) -> list[Node]:
    size = sum(len(node.value) for node in nodes if isinstance(node, Text))
    counter = _helper_call("$spend", str(_STEPS_PER_NODE * (len(nodes) + 1)), str(size))
    return [counter, *(_rewritten(node, helpers) for node in nodes)]


@lru_cache(maxsize=256)
def _program(text: str, helpers: frozenset[str]) -> list[Node]:
    return _counted(parse(text), helpers)


def _own_helpers(template: Template, variables: Mapping[str, Any]) -> dict[str, HelperFn]:
    allowance, habits = Allowance(), template.habits
    optional = ("this", *dict(habits.options).get("optional", ()))

    def printed(_: list[Any], options: HelperOptions) -> str:
        text = options.fn()
        allowance.spend(characters=len(text))
        return text

    def variable(values: list[Any], options: HelperOptions) -> str:
        value, scope, name, raw = values
        is_outermost = isinstance(scope, dict) and variables.items() <= scope.items()
        may_lack = habits.lenient or name in optional
        if value is None and is_outermost and name not in scope and not may_lack:
            raise MissingVariable(name)
        size_of(value)
        if habits.native or not isinstance(value, list | dict):
            return printed(values, options)
        text = as_text(value)
        allowance.spend(characters=len(text))
        return SafeString(text) if raw else text

    def indented(values: list[Any], options: HelperOptions) -> str:
        text, indent = options.fn(), values[0]
        allowance.spend(characters=len(indent) * (text.count("\n") + 1))
        return SafeString(text and indent + text[:-1].replace("\n", "\n" + indent) + text[-1:])

    def timed(name: str, helper: HelperFn) -> HelperFn:
        """Counts a helper's work against the allowance.

        Calls within calls print nothing on the way, and each `json` doubles the escapes.
        """

        def call(values: list[Any], options: HelperOptions) -> Any:
            allowance.spend()
            if name != "json":
                return helper(values, options)
            require_size(size_of(values) + size_of_indents(values, 10 * ("indent" in options.hash)))
            return allowance.made(helper(values, options))

        return call

    def length(values: list[Any], _: HelperOptions) -> Any:
        (value,) = values
        if isinstance(value, str):
            return utf16_length(value)
        if isinstance(value, dict):
            return value.get("length")
        return len(value) if isinstance(value, list) else None

    return {
        **{name: timed(name, helper) for name, helper in _helpers(template).items()},
        "$spend": lambda values, _: allowance.spend(*map(abs, values)),
        "$printed": printed,
        "$variable": variable,
        "$indented": indented,
        "$length": timed("length", length),
    }


def _render(text: str, template: Template, variables: Mapping[str, Any]) -> str:
    names = frozenset(_helpers(template))
    try:
        partials = {key: _program(each.text, names) for key, each in template.includes.items()}
        return render_program(
            _program(text, names),
            dict(variables),
            data=None,
            helpers=_own_helpers(template, variables),
            partials=partials,
            escape_html=DOTPROMPT not in template.habits.options,
            strict=False,
        )
    except RecursionError:
        raise TemplateError("the blocks or partials are nested too deeply") from None
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        if helper := re.fullmatch(r'Missing helper: "(.*)"', str(error)):
            message = f"`{helper[1]}` is not Handlebars' own, so only the application can apply it"
            raise TemplateError(message, line_at(text, offset_of(helper[1], text))) from None
        raise TemplateError(f"Handlebars failed: {error}") from None


def _require_arguments(call: Mapping[str, Any], text: str) -> None:
    name = call["name"]
    if dotprompt_helpers.ARGUMENTS.get(name) not in (None, len(call["args"])):
        message = f"the helper `{name}` has the wrong arguments; a key is `this.{name}`"
        bare = re.search(rf"\{{~?\s*{name}\s*~?\}}", text)
        raise TemplateError(message, line_at(text, bare.start() if bare else offset_of(name, text)))


def _placeholders(text: str, template: Template) -> dict[str, int]:
    for node in walk(parse(text)) if DOTPROMPT in template.habits.options else ():
        if isinstance(node, Mustache | Block):
            _require_arguments(node.call, text)
    partials = {name: each.text for name, each in template.includes.items()}
    try:
        names = variables_in(parse(text), _helpers(template), partials)
    except (ValueError, RecursionError) as error:
        raise TemplateError(f"not valid Handlebars: {error}") from None
    return {name: offset_of(name, text) for name in dict.fromkeys(names)}


def _includes(text: str, template: Template) -> Iterator[Include]:
    nodes = list(walk(parse(text)))
    inline = {"@partial-block", *(each.name for each in nodes if isinstance(each, InlinePartial))}
    for node in nodes:
        if not isinstance(node, Partial | PartialBlock) or node.name in inline:
            continue
        name, line = node.name, line_at(text, offset_of(node.name, text))
        if name.startswith("("):
            raise TemplateError("the name of the template to pull in is not a plain text", line)
        folder, stem = posixpath.split(name)
        files = [
            f"{at}{name}{end}" for at in ("", "partials/") for end in (".hbs", ".handlebars", "")
        ]
        if DOTPROMPT in template.habits.options:
            files = [posixpath.join(folder, f"_{stem}.prompt")]
        yield Include(name, line, tuple(files), optional=isinstance(node, PartialBlock))


STYLE = Style(_placeholders, _render, TAGS, Includes(_includes))

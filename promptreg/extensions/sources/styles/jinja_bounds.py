"""A Jinja environment in which all that a template does is counted against its allowance.

The sandbox keeps a template from Python's internals, but bounds neither its time nor its memory.
"""

from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from types import MethodType
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.environment import TemplateModule
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace
from jinja2.visitor import NodeTransformer

from promptreg import limits
from promptreg.extensions.sources.styles import jinja_costs
from promptreg.extensions.sources.styles.jinja_costs import Use
from promptreg.prompts.templates.allowance import ITEM, Allowance, joined, require_size
from promptreg.prompts.templates.errors import TooMuch

# That of the rendering under way.
_allowance: ContextVar[Allowance] = ContextVar("allowance")
# Entering a template, a block or a macro takes about as long as this many passes of a loop.
_STEPS_TO_ENTER = 10
_NODES_PER_STEP = 10
_CHARACTERS_PER_STEP = limits.TEMPLATE_MEMORY // limits.TEMPLATE_STEPS
# Jinja compiles each name that is set into each tag that passes the names on.
_MOST_NAMES_PASSED = 50_000
# Their work does not grow with their input, and they make nothing new.
_FREE_FILTERS = ("count", "length", "default", "d", "first", "last", "attr")
_REMAINDER_TESTS = ("odd", "even", "divisibleby")


@contextmanager
def allowed() -> Iterator[None]:
    """Gives one rendering an allowance of its own."""
    token = _allowance.set(Allowance(_size_of_object))
    try:
        yield
    finally:
        _allowance.reset(token)


def _size_of_object(value: Any) -> int | None:
    if isinstance(value, TemplateModule):
        return sum(map(len, value._body_stream))
    if isinstance(value, MethodType):  # it prints with what it is bound to
        return _allowance.get().size(value.__self__)
    if isinstance(value, range):
        return ITEM * len(value)
    return ITEM if isinstance(value, jinja2.Undefined | LoopContext | Iterator) else None


class _Namespace(Namespace):
    """A namespace that is measured each time it is printed, as it can change after a measure."""

    def __repr__(self) -> str:
        allowance = _allowance.get()
        allowance.size(self._Namespace__attrs)
        text = Namespace.__repr__(self)
        allowance.spend(steps=1, characters=len(text))
        return text


def _measured(items: Iterator[Any]) -> Iterator[Any]:
    """Yields a lazy filter's items, and limits them to the size that a list may have."""
    allowance, size = _allowance.get(), 0
    for item in items:
        allowance.spend(steps=1)
        own = allowance.size(item)
        size += own + ITEM
        require_size(size)
        yield allowance.made(item, own)


def _bounded_filter(name: str, apply: Callable[..., Any]) -> Callable[..., Any]:
    cost = jinja_costs.FILTER_COSTS.get(name)

    # Jinja works out no filter that takes the context while it compiles, where nothing counts.
    @jinja2.pass_context
    def bounded(context: Context, value: Any, /, *arguments: Any, **options: Any) -> Any:
        allowance = _allowance.get()
        allowance.spend(steps=1)
        if cost:
            if isinstance(value, Iterator) and name in ("join", "sum", "groupby", "sort"):
                value = list(value)
            require_size(cost(Use(value, arguments, options, allowance)))
        result = context.call(apply, value, *arguments, **options)
        if name in _FREE_FILTERS:
            return result
        return _measured(result) if isinstance(result, Iterator) else allowance.made(result)

    return bounded


def _bounded_test(name: str, apply: Any) -> Callable[..., Any]:
    @jinja2.pass_context
    def bounded(context: Context, value: Any, /, *arguments: Any, **options: Any) -> Any:
        allowance = _allowance.get()
        allowance.spend(steps=1)
        if name in _REMAINDER_TESTS and isinstance(value, str | bytes):  # `%` formats a text
            divisor = Use(value, arguments, options, allowance).given(0, "num", 2)
            require_size(jinja_costs.percent_cost(value, divisor, allowance))
        return context.call(apply, value, *arguments, **options)

    return bounded


@jinja2.pass_context
def _counted(_context: Context, items: Any, steps: int = 1) -> Iterator[Any]:
    allowance = _allowance.get()
    for item in items:
        allowance.spend(steps)
        yield item


@jinja2.pass_context
def _made(_context: Context, value: Any) -> Any:
    return _allowance.get().made(value)


@jinja2.pass_context
def _plain(_context: Context, value: Any) -> str:
    return str(value)


@jinja2.pass_context
def _spend(_context: Context, steps: int) -> None:
    _allowance.get().spend(abs(steps))


@jinja2.pass_context
def _printed(_context: Context, value: Any) -> Any:
    """Counts a printed value, as in a macro or a `set` the output piles up before any is sent."""
    allowance = _allowance.get()
    allowance.spend(allowance.size(value) // _CHARACTERS_PER_STEP)
    return value


class BoundedEnvironment(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("+", "*", "**", "%", "-"))
    concat = staticmethod(lambda pieces: _allowance.get().made(joined(pieces)))

    def __init__(self, **options: Any) -> None:
        super().__init__(optimized=False, cache_size=-1, **options)
        self.filters = {name: _bounded_filter(name, each) for name, each in self.filters.items()}
        self.tests = {name: _bounded_test(name, each) for name, each in self.tests.items()}
        self.filters |= {
            each.__name__: each for each in (_counted, _made, _plain, _spend, _printed)
        }
        self.globals["namespace"] = _Namespace

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        allowance, size = _allowance.get(), None
        if operator == "**" and (abs(right) > 64 or abs(left) > 2**64):
            raise TooMuch("the result of `**` is too large")
        if operator == "%" and isinstance(left, str | bytes):
            require_size(jinja_costs.percent_cost(left, right, allowance))
        elif operator == "+" and isinstance(left, list | tuple):
            require_size(size := allowance.size(left) + allowance.size(right))
        elif operator == "*":
            items, times = (right, left) if isinstance(left, int) else (left, right)
            if isinstance(items, Sized) and isinstance(times, int):
                require_size(size := allowance.size(items) * times)
        return allowance.made(super().call_binop(context, operator, left, right), size)

    def call(self, context: Context, callee: Any, /, *arguments: Any, **options: Any) -> Any:
        allowance = _allowance.get()
        allowance.spend(steps=1)
        # The sandbox wraps `str.format`.
        method = getattr(callee, "__wrapped__", callee)
        owner, name = getattr(method, "__self__", None), getattr(method, "__name__", "")
        if isinstance(owner, str | bytes | int):
            if name == "join":
                arguments = tuple(list(e) if isinstance(e, Iterator) else e for e in arguments)
            use = Use(owner, arguments, options, allowance)
            if name in ("format", "format_map"):
                jinja_costs.try_format(self, name, use)
            elif cost := jinja_costs.METHOD_COSTS.get(name):
                require_size(cost(use))
        return allowance.made(super().call(context, callee, *arguments, **options))

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Counts each lookup, since a filter's `attribute` may be a path of any length."""
        _allowance.get().spend(steps=1)
        return super().getitem(obj, argument)


def _through(name: str, node: nodes.Node, *arguments: int) -> nodes.Filter:
    constants = [nodes.Const(each) for each in arguments]
    return nodes.Filter(node, name, constants, [], None, None, lineno=node.lineno)


def _steps(node: nodes.Node) -> int:
    """Counts the steps of one pass through the node. A loop within it counts its own."""
    pending, count = list(node.iter_child_nodes()), 0
    for each in pending:
        count += 1
        pending += () if isinstance(each, nodes.For | nodes.Macro) else each.iter_child_nodes()
    return 1 + count // _NODES_PER_STEP


def _in_pairs(parts: list[nodes.Expr]) -> nodes.Expr:
    """Joins the parts two at a time, so that a long `~` is measured as it grows."""
    if len(parts) == 1:
        return parts[0]
    half = len(parts) // 2
    pair = [_in_pairs(parts[:half]), _in_pairs(parts[half:])]
    return _through("_made", nodes.Concat(pair, lineno=parts[0].lineno))


class _Counting(NodeTransformer):
    """Adds a filter wherever Jinja's compiled code would not pass through the environment."""

    def generic_visit(self, node: nodes.Node, *_: Any, **__: Any) -> Any:
        has_body = nodes.For, nodes.Template, nodes.Macro, nodes.CallBlock, nodes.Block
        steps = _steps(node) if isinstance(node, has_body) else 0
        super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _through("_counted", node.iter, steps)
            if node.recursive:  # `loop(items)` goes past the filter
                node.body.insert(0, self._spending(steps, node))
                node.test = node.test and _through("_made", node.test)
        elif isinstance(node, has_body):
            node.body.insert(0, self._spending(_STEPS_TO_ENTER + steps, node))
        elif isinstance(node, nodes.Output):
            node.nodes = [
                each if isinstance(each, nodes.TemplateData) else _through("_printed", each)
                for each in node.nodes
            ]
        elif isinstance(node, nodes.Concat):
            # Jinja joins constants while it compiles, and so forgets which were marked `safe`.
            is_constant = not (node.find(nodes.Name) or node.find(nodes.Call))
            return _in_pairs([_through("_plain", e) if is_constant else e for e in node.nodes])
        elif isinstance(node, nodes.Call | nodes.Filter | nodes.Test) and node.dyn_args:
            node.dyn_args = _through("_counted", node.dyn_args)
        elif (
            isinstance(node, nodes.List | nodes.Dict | nodes.Compare)
            or (isinstance(node, nodes.Tuple) and node.ctx == "load")
            or (isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice))
        ):
            return _through("_made", node)
        if isinstance(node, nodes.Macro | nodes.CallBlock):
            self._measure_extra_arguments(node)
        return node

    def _spending(self, steps: int, at: nodes.Node) -> nodes.ExprStmt:
        line = at.lineno or 1
        return nodes.ExprStmt(_through("_spend", nodes.Const(steps, lineno=line)), lineno=line)

    def _measure_extra_arguments(self, macro: nodes.Macro | nodes.CallBlock) -> None:
        """Measures `varargs` and `kwargs`, which a macro doubles if it passes them on twice."""
        for name in {each.name for each in macro.find_all(nodes.Name)} & {"varargs", "kwargs"}:
            value = _through("_made", nodes.Name(name, "load", lineno=macro.lineno))
            macro.body.insert(0, nodes.ExprStmt(value, lineno=macro.lineno))


def counted(tree: nodes.Template) -> nodes.Template:
    names = {each.name for each in tree.find_all(nodes.Name) if each.ctx != "load"}
    passing = nodes.Include, nodes.Import, nodes.FromImport, nodes.Block, nodes.If
    if len(names) * len(list(tree.find_all(passing))) > _MOST_NAMES_PASSED:
        raise TooMuch("the template is too complex to compile")
    _Counting().visit(tree)
    return tree

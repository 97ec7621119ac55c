"""Which of a name's bindings give it its value at a point in the code."""

import ast

from promptreg.extensions.sources.python import imports
from promptreg.extensions.sources.python.scopes import Moment, PythonBinding, PythonBlock
from promptreg.extensions.sources.python.values import PythonSite
from promptreg.extensions.sources.text import dynamic


def _all(name: str, site: PythonSite) -> list[PythonBinding]:
    own = site.scope.bindings.get(name, [])
    stars = [
        each for each in site.scope.bindings.get("*", ()) if imports.may_bind(name, each, site)
    ]
    # What is defined after a `*` is the module's own, whatever that brought.
    stars = [each for each in stars if not own or each.moment.rank > own[0].moment.rank]
    return sorted([*own, *stars], key=lambda each: each.moment.rank) if stars else own


def earlier_bindings(name: str, site: PythonSite) -> list[PythonBinding]:
    now = site.moment
    return [each for each in _all(name, site) if not now or each.moment.rank < now.rank]


def deciding_bindings(name: str, site: PythonSite) -> list[PythonBinding]:
    """Returns the binding that gives the value, and then those that build on it."""
    now, earlier = site.moment or Moment(0), earlier_bindings(name, site)
    loops = {block.statement for block in now.blocks if block.is_loop}
    deciding: list[PythonBinding] = []
    for each in reversed(earlier):
        deciding.append(each)
        if any(_may_be_skipped(block, earlier, site) for block in each.moment.blocks):
            where = "a loop" if any(block.is_loop for block in each.moment.blocks) else "a branch"
            raise dynamic(site.place(each.target), f"`{name}` is assigned in {where}")
        if not _builds_on(name, each):
            break
    if not deciding:
        raise dynamic(site.place(_all(name, site)[0].target), f"`{name}` is used before this")
    first = deciding[-1]
    loops -= {block.statement for block in first.moment.blocks}
    for each in _all(name, site) if loops else ():
        if any(block.statement in loops for block in each.moment.blocks):
            raise dynamic(site.place(each.target), f"`{name}` is assigned in a loop")
    replaced = earlier[: -len(deciding)]
    if not site.moment and any(not imports.are_alike(each, first) for each in replaced):
        raise dynamic(site.place(first.target), f"`{name}` is given another value here")
    return deciding[::-1]


def _may_be_skipped(block: PythonBlock, bindings: list[PythonBinding], site: PythonSite) -> bool:
    if site.moment and block in site.moment.blocks:
        return False
    # If a `try` holds the only value that a name can have, that is its value.
    is_whole = len(bindings) == 1 or (site.scope.is_function and not site.moment)
    return not (block.is_attempt and is_whole and all(block in b.moment.blocks for b in bindings))


def _builds_on(name: str, binding: PythonBinding) -> bool:
    statement = binding.statement
    if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
        return any(getattr(each, "id", None) == name for each in ast.walk(statement.value))
    return isinstance(statement, ast.AugAssign)


def writes_text(binding: PythonBinding) -> bool:
    """Whether the binding adds wording.

    What a loop adds is taken to be the case's data, such as a list of documents.
    """
    statement, in_loop = binding.statement, any(each.is_loop for each in binding.moment.blocks)
    is_assignment = isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign)
    pending = [getattr(statement, "value", None)] if is_assignment and not in_loop else []
    for node in pending:
        match node:
            case ast.Constant(value=str(text)) if text.strip():
                return True
            case ast.Name() if node.id.isupper():
                return True
            case ast.JoinedStr() | ast.BinOp() | ast.IfExp() | ast.BoolOp() | ast.List():
                pending += ast.iter_child_nodes(node)
            case ast.Call(func=ast.Attribute(attr="format" | "strip" | "replace") as method):
                pending.append(method.value)
            case ast.Call(func=ast.Attribute(attr="join" | "dedent") | ast.Name(id="dedent")):
                pending += node.args
            case ast.Subscript() | ast.Attribute():
                pending.append(node.value)
    return False

"""`module.exports`, `exports.NAME` and TypeScript's `export =`."""

from functools import partial

from promptreg.extensions.sources.javascript import Node
from promptreg.extensions.sources.text import Value
from promptreg.extensions.sources.typescript import syntax
from promptreg.extensions.sources.typescript.changes import assignment_to, changes_through, guarded
from promptreg.extensions.sources.typescript.module import TsCode
from promptreg.extensions.sources.typescript.structures import later
from promptreg.extensions.sources.typescript.syntax import child, has_word, parts
from promptreg.extensions.sources.typescript.values import Entries, Later, is_dynamic, refusal
from promptreg.parsing.findings import Invalid


def _mentions(code: TsCode) -> list[Node]:
    scopes = code.scopes
    bare = [each for each in scopes.mentions["exports"] if not scopes.binding(each)]
    dotted = [each for each in scopes.accesses["exports"] if parts(each)[0].text == b"module"]
    return sorted(bare + dotted, key=lambda each: each.start_byte)


def _assigned_by_export(code: TsCode) -> Node | None:
    statements = (each for each in parts(code.module.root) if each.type == "export_statement")
    return next((parts(each)[-1] for each in statements if has_word(each, "=")), None)


def is_used(code: TsCode) -> bool:
    return bool(_mentions(code) or _assigned_by_export(code))


def names(code: TsCode) -> dict[str, Later]:
    """Returns the file's CommonJS exports, as an `import` sees them."""
    if not is_used(code):
        return {}
    whole: Later = partial(exported, code)
    try:
        value = whole()
    except Invalid as error:
        if not is_dynamic(error):
            raise
        value = None
    return {"default": whole} | (value.items if isinstance(value, Entries) else {})


def exported(code: TsCode) -> Value:
    return code.once("module.exports", code.module.root, partial(_exported, code))


def _exported(code: TsCode) -> Value:
    if node := _assigned_by_export(code):
        code.module.require_sound(node)
        return code.value(node)
    mentions, value, plain = _mentions(code), Entries({}), []
    for each in mentions:
        code.module.require_sound(each)
    wholes = [write for each in mentions if (write := assignment_to(code, each))]
    if wholes:
        whole = wholes[0]
        if len(wholes) > 1 or not _is_plain(code, whole) or parts(whole)[0].type == "identifier":
            raise code.unsure(wholes[-1], "replaces what the file exports")
        value = code.value(child(whole, "right"))
        # The bare `exports`, and whatever came before, now belong to an object that is gone.
        mentions = [x for x in mentions if x.type != "identifier" and x.start_byte > whole.end_byte]
    changes = changes_through(code, mentions)
    if isinstance(value, Entries):
        value = Entries(dict(value.items), value.doubt)
        for path, write in changes:
            is_own = _is_plain(code, write) and parts(child(write, "left"))[0] in mentions
            if is_own and (key := path[0]) and key not in value.items:
                value.items[key] = later(code, child(write, "right"))
                plain.append(write)
            elif len(path) == 1 and path[0]:
                value.items[path[0]] = refusal(code.unsure(write, "changes the value"))
    return guarded(code, value, [each for each in changes if each.node not in plain])


def _is_plain(code: TsCode, write: Node) -> bool:
    """Whether it is an assignment that runs exactly once."""
    statement = code.scopes.parents[write]
    return (
        write.type == "assignment_expression"
        and child(write, "left").type in (*syntax.ACCESSES, "identifier")
        and statement.type == "expression_statement"
        and code.scopes.parents[statement] == code.module.root
    )

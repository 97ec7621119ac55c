"""JavaScript and TypeScript as syntax trees. Nothing is run."""

import re
from functools import cache

import tree_sitter
import tree_sitter_typescript

Node = tree_sitter.Node
_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]+)\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})"
    r"|([0-3][0-7]{0,2}|[4-7][0-7]?)|(\r\n|.))",
    re.DOTALL,
)
_SINGLE = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_SINGLE |= dict.fromkeys(("\n", "\r", "\r\n", "\u2028", "\u2029"), "")


@cache
def _parser(jsx: bool) -> tree_sitter.Parser:
    grammars = tree_sitter_typescript
    grammar = grammars.language_tsx() if jsx else grammars.language_typescript()
    return tree_sitter.Parser(tree_sitter.Language(grammar))


def parse(code: str, *, jsx: bool = True) -> Node:
    """Parses the code, whose faults show in `has_error`.

    Only plain TypeScript is without `jsx`, since there `<T>x` is a cast.
    """
    return _parser(jsx).parse(code.encode(errors="replace")).root_node


def has_jsx(path: str) -> bool:
    return not path.lower().endswith((".ts", ".mts", ".cts"))


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def unescape(written: str) -> str:
    """Decodes what stands between a literal's quotes. Raises ValueError on a bad escape."""

    def value(match: re.Match[str]) -> str:
        braced, four, two, octal, other = match.groups()
        if other in ("u", "x"):
            raise ValueError(f"\\{other} is not followed by its digits")
        if other:
            return _SINGLE.get(other, other)
        return chr(int(octal, 8) if octal else min(int(braced or four or two, 16), 0x110000))

    # JavaScript writes a character beyond U+FFFF as two halves.
    halves = _ESCAPE.sub(value, written).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "surrogatepass")

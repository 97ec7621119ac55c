"""The headers and the query that the user adds to every request to one host."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import field
from urllib.parse import parse_qsl, quote_plus

from promptreg.frozen import frozen

Pairs = tuple[tuple[str, str], ...]
_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+) *:[ \t]*([ -~]*)", re.ASCII)
_QUERY = re.compile(r"(&[^&=\s]+=[^&]*)+")
_SET_BY_THE_CLIENT = ("host", "content-length", "transfer-encoding")
_NAMES_A_CREDENTIAL = re.compile("auth|key|token|secret|passw|cookie|sig|code", re.IGNORECASE)
_OPENAI_HEADERS = {"OPENAI_ORG_ID": "openai-organization", "OPENAI_PROJECT_ID": "openai-project"}


class BadVariable(Exception):
    """A variable for headers or a query is invalid. The message names it, and never its value."""


@frozen
class Additions:
    headers: Pairs = field(default=(), repr=False)
    query: Pairs = field(default=(), repr=False)

    def spellings(self, *, only_credentials: bool = False) -> Iterator[str]:
        """Yields each value, in the ways that a server might quote it."""
        for name, value in (*self.headers, *self.query):
            if _NAMES_A_CREDENTIAL.search(name):
                yield value.rpartition(" ")[2]  # the token without its "Bearer"
            elif only_credentials:
                continue
            yield from (value, quote_plus(value))


def read_headers(variables: Mapping[str, str], variable: str) -> Pairs:
    # A shell leaves \n between quotes as it is.
    lines = re.split(r"\n|\\n", variables.get(variable, ""))
    return tuple(_header(line.strip(), variable) for line in lines if line.strip())


def openai_headers(variables: Mapping[str, str]) -> Pairs:
    """Returns the headers that the SDK would take from the environment, as it misses .env."""
    lines = [
        (f"{header}: {variables[variable]}", variable)
        for variable, header in _OPENAI_HEADERS.items()
        if variable in variables
    ]
    for line in variables.get("OPENAI_CUSTOM_HEADERS", "").split("\n"):
        name, colon, _ = line.partition(":")
        if colon and name.strip().lower() not in ("authorization", *_SET_BY_THE_CLIENT):
            lines.append((line.strip(), "OPENAI_CUSTOM_HEADERS"))
    return tuple(_header(line, variable) for line, variable in lines)


def _header(line: str, variable: str) -> tuple[str, str]:
    header = _HEADER.fullmatch(line)
    if header is None:
        raise BadVariable(f"{variable} is not valid. A header is a line `Name: value`, in ASCII.")
    name = header[1].lower()
    if name in _SET_BY_THE_CLIENT:
        raise BadVariable(f"{variable} cannot set the header `{name}`. Remove that line.")
    return name, header[2]


def read_query(variables: Mapping[str, str], variable: str) -> Pairs:
    written = variables.get(variable, "").strip("?&")
    if written and not (written.isprintable() and _QUERY.fullmatch("&" + written)):
        raise BadVariable(f"{variable} is not valid. Write it like `name=value&other=value`.")
    return tuple(parse_qsl(written, keep_blank_values=True))

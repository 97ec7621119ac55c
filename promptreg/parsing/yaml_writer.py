"""Writes YAML that people can edit and that loads back as it was."""

from typing import Any

import yaml

from promptreg.parsing.scalars import parse_number


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        style = "|" if "\n" in data else None
        if any(character in data for character in "\x85\u2028\u2029"):
            style = '"'  # elsewhere YAML takes these for line breaks
        elif parse_number(data) is not None:
            style = "'"  # PyYAML would leave 1e3 bare, which we read as a number
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)

    def represent_dict(self, data: Any) -> yaml.MappingNode:
        node = super().represent_dict(data)
        for key, value in node.value:
            if key.value == "checks":
                _quote_last_newlines(value)
        return node


def _quote_last_newlines(node: yaml.Node) -> None:
    """Quotes each text that ends in a newline, since a check ignores the last one of a block."""
    if isinstance(node, yaml.ScalarNode):
        node.style = '"' if node.value.endswith("\n") else node.style
        return
    for item in node.value:
        _quote_last_newlines(item[1] if isinstance(node, yaml.MappingNode) else item)


_Dumper.add_representer(str, _Dumper.represent_str)
_Dumper.add_representer(dict, _Dumper.represent_dict)


def to_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)

"""What `value.name` stands for."""

import ast

from promptreg.extensions.sources.python import classes, imports, paths
from promptreg.extensions.sources.python.lookups import key_of
from promptreg.extensions.sources.python.values import (
    Definition,
    Instance,
    Member,
    Package,
    PythonExternal,
    PythonSite,
)
from promptreg.extensions.sources.text import Value, literal
from promptreg.parsing.findings import Place


def attribute(value: Value, name: str, place: Place, site: PythonSite) -> Value:
    match value, name:
        case PythonExternal(), _:
            return PythonExternal(f"{value.name}.{name}")
        case Package(), _:
            return imports.member(value, name, place, site)
        case Definition(scope), _ if isinstance(scope.node, ast.ClassDef):
            return classes.class_attribute(scope, name, place, site)
        case Instance(), _:
            return classes.instance_attribute(value, name, place, site)
        case Member(), "value":
            return value.value
        case Member(), "name":
            return literal(value.name, place)
        case paths.FilePath(is_text=False), "parent":
            return paths.above(value)
        case paths.FilePath(is_text=False), "parents":
            return paths.Parents(value)
    return key_of(value, name, place)

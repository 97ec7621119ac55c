"""`promptreg schema`: prints the JSON Schema of a file format or of the report."""

import json
from argparse import ArgumentParser, Namespace

from promptreg.report.json.schema import report_schema
from promptreg.suite.editor_schemas import editor_schemas


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("name", choices=("cases", "config", "model", "report"))


def run(arguments: Namespace) -> int:
    schemas = {**editor_schemas(), "report": report_schema()}
    print(json.dumps(schemas[arguments.name], indent=1))
    return 0

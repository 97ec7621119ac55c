"""Renders a self-contained HTML page. It loads nothing, and runs only its own script."""

import base64
import hashlib
import re
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from promptreg.gate.verdict.result import Report
from promptreg.report import phrases
from promptreg.report.escaping import markup
from promptreg.wording import plural


def page(
    template: str, report: Report, heading: str, package: str = __package__, **values: object
) -> str:
    """Renders `template`, which extends page.html and is among the templates of `package`."""
    environment = _environment(package)
    script = environment.get_template("page.js").render()
    article = "the " if report.target in ("index", "work tree") else ""
    return environment.get_template(template).render(
        values,
        report=report,
        heading=heading,
        facts=[
            f"promptreg on {article}{report.target}",
            report.timestamp.replace("T", " ").replace("+00:00", " UTC"),
            phrases.spending(report),
        ],
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        # This marks what a macro returns as Markup, so that it is not escaped twice.
        autoescape=True,
        finalize=_escaped,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    # No template may opt out of escaping.
    del environment.filters["safe"]
    environment.filters.update(
        plural=plural, split_at_code=re.compile("`([^`]+)`").split, tuple=tuple
    )
    return environment


def _escaped(value: object) -> Markup:
    """Escapes a value, as Jinja would let control characters and CI runners' commands through."""
    return value if isinstance(value, Markup) else Markup(markup(str(value).replace("\r\n", "\n")))

"""The frame of a self-contained HTML page. It loads nothing, and runs only its own script."""

import base64
import hashlib
import re
from collections.abc import Iterable
from importlib.resources import files

from promptreg.gate.result import Report
from promptreg.report import phrases
from promptreg.report.escaping import markup


def with_code(text: str) -> str:
    """One of our own messages, with its `code` set as such."""
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", markup(text))


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    def cell(text: str) -> str:
        style = ' class="tight"' if len(text) < 14 else ""
        return f"<td{style}>{markup(text)}</td>"

    head = "".join(f'<th scope="col" class="tight">{markup(name)}</th>' for name in header)
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in rows)
    parts = f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
    return f'<div class="scroll"><table>{parts}</table></div>'


def page(report: Report, heading: str, sections: Iterable[str]) -> str:
    style, script = (
        files(__package__).joinpath(name).read_text("utf-8") for name in ("page.css", "filters.js")
    )
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script_hash}'"
    article = "the " if report.target in ("index", "work tree") else ""
    facts = [f"promptreg on {article}{report.target}"]
    facts += filter(None, (report.timestamp, phrases.spending(report)))
    remarks = [f'<li class="bad">{with_code(each)}</li>' for each in report.errors[:10]]
    remarks += (f'<li class="wary">Warning: {with_code(each)}</li>' for each in report.warnings)
    remarks += (f"<li>{with_code(each)}</li>" for each in report.notes)
    advice = (
        f"<pre>{markup(each.strip())}</pre>"
        if each.startswith("  ")
        else f"<p>{with_code(each)}</p>"
        for each in report.advice
    )
    findings = [
        [f.level, f"{f.file}:{f.line}:{f.column}", f.rule, f.message, f.remedy] for f in report.lint
    ]
    lint = (
        "<h2>Lint</h2>" + table(["Level", "Where", "Rule", "Finding", "Remedy"], findings)
        if findings
        else ""
    )
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<title>promptreg: {markup(heading)}</title>
<style>{style}</style>
</head>
<body>
<header>
<h1 class="{"" if report.result == "passed" else "bad"}">{with_code(heading)}</h1>
<p class="faint">{" &middot; ".join(map(markup, facts))}</p>
{f"<ul>{''.join(remarks)}</ul>" if remarks else ""}{"".join(advice)}
</header>
<main>
{lint}{"".join(sections)}
</main>
<script>{script}</script>
</body>
</html>
"""

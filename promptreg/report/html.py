"""A run of the gate as one HTML page: regressions first, with old and new reply side by side."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from promptreg.gate.result import CaseResult, Result, VersionResult
from promptreg.report import phrases
from promptreg.report.escaping import markup
from promptreg.report.html_page import page, table
from promptreg.wording import plural

_TONES = {"FIXED": "good", "NEW": "good", "PASSED": "good", "SKIPPED": "faint", "REMOVED": "faint"}
_MOST_OPEN = 20
# Finding differences takes time that grows with the square of the length.
_MOST_WORDS_COMPARED = 3000
# Below this, marks would cover nearly everything and show nothing.
_LEAST_LIKENESS = 0.25


def render(result: Result) -> str:
    sections = [] if result.plan is not None else [*map(_version, result.versions), *_cases(result)]
    return page(result, phrases.plan(result) or phrases.verdict(result), sections)


def _version(version: VersionResult) -> str:
    score = phrases.score(version).replace("->", "\u2192")
    facts = f"{plural(version.tally.total, 'case')}, {score}"
    section = f"<h2>{markup(phrases.title(version))}</h2><p>{markup(facts)}</p>"
    if not version.diff:
        return section
    lines = []
    for line in version.diff.split("\n"):
        sign = "" if line.startswith(("--- ", "+++ ")) else line[:1]
        tag = {"+": "ins", "-": "del"}.get(sign, "span")
        lines.append(f"<{tag}>{markup(line)}</{tag}>")
    diff = "\n".join(lines)
    state = " open" if len(lines) <= 20 else ""
    return (
        f'{section}<details{state}><summary>The prompt\'s diff</summary><pre class="diff">'
        f"{diff}</pre></details>"
    )


def _cases(result: Result) -> Iterator[str]:
    if not result.cases:
        return
    cases = phrases.worst_first(result.cases)
    facets = [_facets(case) for case in cases]
    yield '<h2>Cases</h2><details><summary>By severity and category</summary><div class="sides">'
    for name, tallies in (
        ("Severity", result.tally_by("severity")),
        ("Category", result.tally_by("category")),
    ):
        rows = (
            [key or "(none)", *map(str, (t.passed, t.failed, t.errors))]
            for key, t in tallies.items()
        )
        yield table([name, "Passed", "Failed", "Errors"], rows)
    yield "</div></details><form hidden>"
    for name in facets[0]:
        values = sorted({each[name] for each in facets})
        options = "".join(
            f'<option value="{markup(value)}">{markup(value)}</option>' for value in values
        )
        yield (
            f'<label>{name.capitalize()}<select name="{name}"><option>All</option>'
            f"{options}</select></label>"
        )
    yield (
        '<label>Search<input type="search" name="search"></label><output aria-live="polite">'
        "</output></form>"
    )
    paths = {(each.prompt, each.version): each.path for each in result.versions}
    for number, case in enumerate(cases):
        data = "".join(f' data-{name}="{markup(value)}"' for name, value in facets[number].items())
        is_open = number < _MOST_OPEN and (case.blocking or case.change == "regressed")
        version = paths[case.prompt, case.version] if len(paths) > 1 else ""
        yield (
            f'\n<details class="case"{data}{" open" * is_open}>'
            f"{_summary(case, version)}{_body(case)}</details>"
        )


def _facets(case: CaseResult) -> dict[str, str]:
    return {
        "change": case.change or "not compared",
        "outcome": case.outcome,
        "severity": case.severity,
        "category": case.category or "(none)",
    }


def _summary(case: CaseResult, version: str) -> str:
    name = phrases.label(case)
    tone = _TONES.get(name, "bad" if case.blocking or name == "ERROR" else "wary")
    facts = filter(None, (version, case.severity, case.category, "blocks" * case.blocking))
    return (
        f'<summary><span class="label {tone}">{name}</span> <strong>{markup(case.id)}</strong> '
        f'<span class="faint">{" &middot; ".join(map(markup, facts))}</span></summary>'
    )


def _body(case: CaseResult) -> str:
    tone = "faint" if case.outcome == "skip" else "bad"
    remarks = [f'<li class="{tone}">{markup(each)}</li>' for each in case.reasons]
    remarks += (
        f'<li class="wary">{markup(each)}</li>' for each in (case.excuse, *case.warnings) if each
    )
    remarks += (f"<li>Judge: {markup(each)}</li>" for each in case.judge_reasons)
    if case.reply is not None and case.base_reply not in (None, case.reply):
        was, now = word_differences(case.base_reply or "", case.reply)
        replies = {"Was": was, "Now": now}
    else:
        replies = {} if case.reply is None else {"Reply": markup(case.reply)}
    sides = "".join(
        f"<div><h3>{name}</h3><pre>\n{text}</pre></div>" for name, text in replies.items()
    )
    return (
        f"<div>{'<ul>' + ''.join(remarks) + '</ul>' if remarks else ''}"
        f"<h3>Input, from {markup(case.file)}:{case.line}</h3>"
        f'<pre class="input">\n{markup(case.input)}</pre><div class="sides">{sides}</div></div>'
    )


def word_differences(before: str, after: str) -> tuple[str, str]:
    old, new = (re.findall(r"\S+\s*|\s+", text) for text in (before, after))
    if max(len(old), len(new)) > _MOST_WORDS_COMPARED:
        return markup(before), markup(after)
    matcher = SequenceMatcher(None, [word.strip() for word in old], [word.strip() for word in new])
    if matcher.ratio() < _LEAST_LIKENESS and len(old) + len(new) > 60:
        return markup(before), markup(after)
    left, right = [], []
    for action, i, old_end, j, new_end in matcher.get_opcodes():
        left.append(_marked("".join(old[i:old_end]), "" if action == "equal" else "del"))
        right.append(_marked("".join(new[j:new_end]), "" if action == "equal" else "ins"))
    return "".join(left), "".join(right)


def _marked(text: str, tag: str) -> str:
    words = text.rstrip()
    if not tag or not words:
        return markup(text)
    return f"<{tag}>{markup(words)}</{tag}>{markup(text[len(words) :])}"

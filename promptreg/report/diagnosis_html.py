"""HTML for coverage (the prompt, shaded) and for history (a chart of the score)."""

from collections.abc import Iterator

from promptreg.diagnose.coverage import Coverage, VersionCoverage
from promptreg.diagnose.history import History, Point
from promptreg.report import phrases
from promptreg.report.escaping import markup
from promptreg.report.html_page import page, table
from promptreg.wording import plural

_WIDTH, _HEIGHT, _LEFT, _MARGIN = 720, 240, 52, 28


def render_coverage(report: Coverage) -> str:
    heading = phrases.plan(report) or (
        "Coverage" if report.result == "passed" else phrases.verdict(report)
    )
    return page(report, heading, (part for each in report.versions for part in _shaded(each)))


def _shaded(version: VersionCoverage) -> Iterator[str]:
    total = plural(len(version.instructions), "instruction")
    yield f"<h2>{markup(version.version)}</h2><p>{version.guarded} of {total} guarded.</p>"
    for file, text in version.files.items():
        yield f"<h3>{markup(file)}</h3>"
        by_line = {
            line: each
            for each in version.instructions
            if each.file == file
            for line in range(each.first_line, each.last_line + 1)
        }
        for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
            shade = note = ""
            if each := by_line.get(number):
                shade = (
                    "guarded" if each.guarded_by else "unguarded" if each.measured else "unknown"
                )
                note = (each.guarded_by or shade) if number == each.first_line else ""
            yield (
                f'<div class="shaded {shade}"><span>{number}</span><pre>{markup(line)}</pre><span>'
                f"{markup(note)}</span></div>"
            )


def render_history(report: History) -> str:
    sections = []
    for prompt in sorted({point.prompt for point in report.points}):
        points = [point for point in report.points if point.prompt == prompt]
        rows = ([p.commit[:7], p.date, p.version, _score(p), p.subject] for p in points)
        sections += [f"<h2>{markup(prompt)}</h2>", _chart(points[::-1])]
        sections.append(table(["Commit", "Date", "Version", "Score", "Subject"], rows))
    return page(report, "Scores over time", sections)


def _score(point: Point) -> str:
    tally = point.tally
    return f"{tally.errors} unrecorded" if tally.errors else f"{tally.passed}/{tally.ran}"


def _chart(points: list[Point]) -> str:
    """Oldest first, a step for each commit. A commit with no score breaks the line."""
    commits = list(dict.fromkeys(point.commit for point in points))
    step = (_WIDTH - _LEFT - _MARGIN) / max(len(commits) - 1, 1)

    def height(score: float) -> float:
        return round(_HEIGHT - _MARGIN - score * (_HEIGHT - 1.5 * _MARGIN), 1)

    parts = [
        f'<line x1="{_LEFT}" x2="{_WIDTH - _MARGIN}" y1="{height(level)}" y2="{height(level)}"/>'
        f'<text x="{_LEFT - 10}" y="{height(level) + 4}" text-anchor="end">{level:.0%}</text>'
        for level in (0, 0.25, 0.5, 0.75, 1)
    ]
    runs: list[list[str]] = [[]]
    newest_versions = {point.commit: point for point in reversed(points)}
    for point in points:
        x = round(_LEFT + commits.index(point.commit) * step, 1)
        if point.score is not None:
            title = markup(f"{point.commit[:7]} {point.version} {_score(point)} {point.subject}")
            parts.append(
                f'<circle cx="{x}" cy="{height(point.score)}" r="4"><title>{title}</title></circle>'
            )
        if point is newest_versions[point.commit]:
            runs += [[]] if point.score is None else []
            runs[-1] += [] if point.score is None else [f"{x},{height(point.score)}"]
    parts += (f'<polyline points="{" ".join(run)}"/>' for run in runs if len(run) > 1)
    parts.append(f'<text x="{_LEFT}" y="{_HEIGHT - 6}">{points[0].date}</text>')
    parts.append(
        f'<text x="{_WIDTH - _MARGIN}" y="{_HEIGHT - 6}" text-anchor="end">{points[-1].date}</text>'
    )
    return (
        f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="Pass rate by commit">'
        f"{''.join(parts)}</svg>"
    )

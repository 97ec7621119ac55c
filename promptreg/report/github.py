"""GitHub Actions annotations, on the line of the case or the finding."""

from promptreg.gate.verdict.result import Result
from promptreg.gate.verdict.weakening import summed_up
from promptreg.report import edits_text, interface, phrases
from promptreg.report.escaping import visible
from promptreg.wording import shorten

# GitHub shows ten of each level for a step, so more would only fill the log.
_MOST = 50


def _data(text: str) -> str:
    return visible(text).replace("%", "%25").replace("\n", "%0A").replace("##[", "##\\[")


def _command(level: str, message: str, **properties: object) -> str:
    written = (
        f"{name}={_data(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::{level} {','.join(written)}::{_data(message)}\n"


def render(result: Result) -> str:
    commands = [
        _command(
            "error" if result.refuses_weakenings else "warning",
            each.what,
            file=each.file,
            line=each.line,
            title="The guard was weakened",
        )
        for each in list(summed_up(result.weakenings, 20))[:_MOST]
    ]
    commands += [
        _command(
            {"note": "notice"}.get(each.level, each.level),
            f"{each.message}\n{each.remedy}",
            file=each.file,
            line=each.line,
            col=each.column,
            title=each.rule,
        )
        for each in result.lint[:_MOST]
    ]
    for change in sorted(result.interface, key=lambda each: not each.blocking)[:_MOST]:
        level = "error" if change.blocking else "notice" if change.moving_from else "warning"
        text, title = f"{change.what}\n{interface.used_by(change)}".strip(), interface.title(change)
        commands.append(_command(level, text, file=change.file, line=change.line, title=title))
    commands += (
        _command("notice", each, title="promptreg") for each in phrases.model_summaries(result)
    )
    if result.plan is not None:
        return "".join(commands) + _command("notice", phrases.plan(result), title="promptreg")
    notable = [
        case
        for case in phrases.worst_first(result.cases)
        if case.blocking
        or case.warnings
        or (case.change == "fixed" and case.edits)
        or (case.outcome == "fail" and not (case.is_old_failure or case.excuse))
    ]
    for case in notable[:_MOST]:
        replies = (("was", case.base_reply), ("now", case.reply))
        lines = [
            *case.reasons,
            *case.warnings,
            *edits_text.lines(case),
            *(f"{n}: {shorten(t, 300)}" for n, t in replies if t is not None),
        ]
        title = f"{case.id} {phrases.label(case).lower()}"
        title += f" on {case.model}" if case.model else ""
        is_fault = case.warnings or case.outcome != "pass"
        level = "error" if case.blocking else "warning" if is_fault else "notice"
        commands.append(
            _command(level, "\n".join(lines), file=case.file, line=case.line, title=title)
        )
    commands += (_command("warning", each, title="promptreg") for each in result.other_warnings)
    commands += (_command("notice", each, title="promptreg") for each in result.stand_in_notes)
    if result.result != "passed":
        summary = "\n".join([phrases.verdict(result), *result.errors[:5], *result.advice])
        # First, so that it is among the ten errors that GitHub keeps.
        commands.insert(0, _command("error", summary, title="promptreg"))
    return "".join(commands)

"""Shows what an application really sent."""

from promptreg.cli.output import terminal_page
from promptreg.extensions.apps.setup.trial import Trial
from promptreg.extensions.apps.warnings import tool_names
from promptreg.replies.messages import shown
from promptreg.wording import plural, shorten

_MOST_MESSAGES = 12
_LONGEST_TEXT = 400


def show(name: str, trial: Trial, reply: str, notes: list[str]) -> None:
    """Secrets were hidden in all of this as it came in."""
    page, steps = terminal_page(), trial.steps
    rows = [
        *(("model", f"{each.body.get('model')} at {each.endpoint}") for each in steps),
        *(("tools", ", ".join(tool_names(each.body.get("tools")))) for each in steps),
    ]
    messages = list(dict.fromkeys((m["role"], shown(m)) for each in steps for m in each.messages))
    rows += messages[:_MOST_MESSAGES]
    rows += (("also", each.label) for each in trial.fetches)
    page.line(f"{name} made {plural(len(steps), 'call')} to a model:")
    for label, text in (*dict.fromkeys(rows), ("reply", reply)):
        if text.strip():
            page.block(f"  {label + ':':<11}", shorten(text.strip(), _LONGEST_TEXT))
    page.gap()
    for note in notes:
        page.prose(note)
    print(page)


def show_checks(meanings: list[str]) -> None:
    """Says how little one case guards, since a hook that passes looks like a full guard."""
    page = terminal_page()
    if meanings:
        page.prose("The first case checks only that:")
        for each in meanings:
            page.prose(each, label="  - ")
        page.prose("Any other change passes, even a wrong answer to this input.")
    else:
        page.prose("The first case checks next to nothing: a wrong reply passes.")
    page.prose("Add a check or a case for each rule that matters.")
    print(page)

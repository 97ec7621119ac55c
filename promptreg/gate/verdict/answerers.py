"""Which models really answered: a stand-in, or another dated form of the one asked for."""

import re
from collections.abc import Iterator

from promptreg.checks.transcript import Call
from promptreg.gate.verdict.compared import ComparedVersion
from promptreg.gate.verdict.remarks import STAND_IN, Remark
from promptreg.wording import some

_DATE = r"(?:[-@_](?:\d{4}-\d\d-\d\d|\d\d-\d{4}|\d\d-\d\d|\d{8}|\d{3,4}|v\d+))*"


def is_form_of(answered: str, asked: str) -> bool:
    """Whether a model is the one asked for, with at most a date after it or a vendor before it."""
    name, wanted = (re.sub(r"^.*/|[-:]latest$", "", each.lower()) for each in (answered, asked))
    return bool(re.fullmatch(re.escape(wanted) + _DATE, name))


def model_asked(call: Call) -> str:
    return str(call[0].body.get("model", ""))


def about_models(compared: ComparedVersion) -> Iterator[Remark]:
    """Says who answered in a provider's place, and when the provider's dated model has changed."""
    path, base = compared.pair.version.path, compared.pair.base
    calls = [call for each in compared.cases for call in each.run.calls]
    if stand_ins := sorted({reply.model for _, reply in calls if reply.rerouted}):
        text = f"Replies for {path} came from {some(stand_ins)}, {STAND_IN}"
        yield Remark("note", text)
    pairs = {(model_asked(call), call[1].model) for call in calls}
    dated = sorted((asked, now) for asked, now in pairs if now != asked and is_form_of(now, asked))
    if base and dated:
        known = {line.reply.model for line in base.project.recordings(base.version).lines}
        base_runs = (each.base_run for each in compared.cases if each.base_run)
        known |= {reply.model for run in base_runs for _, reply in run.calls}
        for asked, now in dated:
            before = sorted(each for each in known if each != asked and is_form_of(each, asked))
            if before and now not in before:
                text = f"`{asked}` is now {now}, and was {some(before)} in the base"
                yield Remark("warning", f"{text}, so a change in {path} may be the model's doing")

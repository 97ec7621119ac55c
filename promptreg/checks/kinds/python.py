"""The kind that calls the user's function, from the snapshot, in a child process."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from promptreg.checks.case import Check, CheckKind, Context, Need
from promptreg.checks.faults import invalid
from promptreg.checks.outcome import CheckError, Outcome
from promptreg.checks.select import on_values_in_context
from promptreg.parsing.field_types import Text, wrong_value
from promptreg.parsing.findings import Fault, Place
from promptreg.parsing.reader import Reader


class PythonFunction(NamedTuple):
    path: str
    name: str
    code: str


class _Python(Text):
    def read(self, value: Any, place: Place, reader: Reader) -> Any:
        path, _, name = super().read(value, place, reader).rpartition(":")
        if not path.endswith(".py") or not name.isidentifier():
            raise wrong_value(value, place, "written as file.py:function")
        source = reader.referenced(path, place)
        return PythonFunction(source.path, name, source.text)


async def _python(check: Check[PythonFunction], value: Any, context: Context) -> Outcome:
    from promptreg.checks.python_process import FunctionRun

    if not context.graders.allow_code:
        raise CheckError("a `python` check runs code from the repository; pass --allow-code")
    case = context.case
    described = {
        "id": case.id,
        "input": case.vars.get("input"),
        "vars": case.vars,
        "history": case.history,
        "severity": case.severity,
        "category": case.category,
        "tags": case.tags,
    }
    job = json.dumps({**check.value._asdict(), "reply": value, "case": described})
    name, scheduler = f"{check.value.path}:{check.value.name}", context.replies.scheduler
    run = FunctionRun(name, job, context.graders.timeout, scheduler.access.secrets)
    return await scheduler.do(run)


def _lint(check: Check[PythonFunction]) -> Iterator[Fault]:
    try:
        compile(check.value.code, check.value.path, "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        yield invalid(check, f"{check.value.path} does not compile: {error}", "Correct it.")


KINDS = (
    CheckKind(
        "python",
        "Your function of (reply, case), as file.py:function.",
        _Python(),
        on_values_in_context(_python),
        _lint,
        needs=(Need.CODE,),
    ),
)

"""Reports a fault of promptreg's own, or of its installation. It needs no dependency."""

import sys
import tempfile
import traceback

from promptreg.report.escaping import inert, one_line
from promptreg.wording import shorten


def report(error: BaseException) -> None:
    if isinstance(error, ImportError):
        message = (
            f"the installation is broken, so nothing was checked: {_summary(error)}. "
            f"Reinstall promptreg and its dependencies in {sys.prefix}."
        )
    else:
        message = f"internal error, so nothing was checked: {_summary(error)}."
    if log := _write_log(error):
        message += f" Details: {log}"
    print(inert(one_line(f"promptreg: {message}")), file=sys.stderr)


def _summary(error: BaseException) -> str:
    return shorten(f"{type(error).__name__}: {error}", 200)


def _write_log(error: BaseException) -> str | None:
    try:
        with tempfile.NamedTemporaryFile(prefix="promptreg-", suffix=".log", delete=False) as log:
            log.write("".join(traceback.format_exception(error)).encode(errors="backslashreplace"))
    except OSError:
        return None
    return log.name

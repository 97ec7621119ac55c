"""Makes standard output and standard error take any text, on any system."""

import io
import os
import sys

from promptreg.report.escaping import inert, visible


def set_up_streams() -> None:
    # Windows would write a pipe in its ANSI code page, where runners and editors read UTF-8.
    encoding = "utf-8" if os.name == "nt" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    if sys.platform == "win32":
        import colorama

        colorama.just_fix_windows_console()  # an old console shows escape codes unless told


def complain(message: str, exit_code: int) -> int:
    print(inert(visible(f"promptreg: {message}")), file=sys.stderr)
    return exit_code

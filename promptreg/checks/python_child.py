"""Runs one user's function in a process of its own. The job comes in as JSON on standard input."""

import json
import os
import sys
import traceback
import types


def _run(job: dict[str, str]) -> dict[str, object]:
    module = sys.modules["user_check"] = types.ModuleType("user_check")
    module.__file__ = job["path"]
    try:
        exec(compile(job["code"], job["path"], "exec"), vars(module))
        result = getattr(module, job["name"])(job["reply"], job["case"])
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" at line {frame.lineno}" for frame in frames if frame.filename == job["path"]]
        return {"error": f"crashed{''.join(lines[-1:])}: {type(error).__name__}: {error}"}
    passed, reason = result if isinstance(result, tuple) and len(result) == 2 else (result, "")
    if type(passed) is not bool:
        return {"error": f"returned {passed!r:.60}; it must return True, False or (bool, reason)"}
    return {"passed": passed, "reason": str(reason)}


if __name__ == "__main__":
    # Whatever the function prints must not be taken for its result.
    with os.fdopen(os.dup(1), "w") as result_stream:
        os.dup2(2, 1)
        json.dump(_run(json.load(sys.stdin)), result_stream)

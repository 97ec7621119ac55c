"""The released JSON fields.

A dict is an object with at least those fields, and `{ANY_KEY: x}` one whose keys are the user's.
`[x]` is an array. A tuple lists alternatives, of which the first is the usual one.
"""

from types import NoneType

ANY_KEY = "*"
TEXT_OR_NULL = (str, NoneType)
NUMBER_OR_NULL = (float, int, NoneType)

FINDING = {
    "rule": str,
    "level": str,
    "file": str,
    "line": int,
    "column": int,
    "message": str,
    "remedy": str,
}
PLAN = {
    "calls": int,
    "input_tokens": int,
    "least_cost": NUMBER_OR_NULL,
    "most_cost": NUMBER_OR_NULL,
}
SPENDING = {"calls": int, "input_tokens": int, "output_tokens": int, "cost_usd": NUMBER_OR_NULL}
TALLY = {
    "total": int,
    "passed": int,
    "failed": int,
    "errors": int,
    "skipped": int,
    "pass_rate": NUMBER_OR_NULL,
}

# Every command's report has these.
COMMON = {
    "format": int,
    "result": str,
    "timestamp": str,
    "target": str,
    "base": TEXT_OR_NULL,
    "lint": [FINDING],
    "blocks": [str],
    "errors": [str],
    "warnings": [str],
    "notes": [str],
    "advice": [str],
    "plan": (PLAN, NoneType),
    "summary": SPENDING,
}

CASE = {
    "prompt": str,
    "version": str,
    "id": str,
    "category": str,
    "severity": str,
    "outcome": str,
    "change": TEXT_OR_NULL,
    "blocking": bool,
    "flaky": bool,
    "input": str,
    "reply": TEXT_OR_NULL,
    "base_reply": TEXT_OR_NULL,
    "base_outcome": TEXT_OR_NULL,
    "reasons": [str],
    "warnings": [str],
    "excuse": str,
    "judge_reasons": [str],
    "samples": int,
    "passes": int,
    "file": str,
    "line": int,
}
VERSION = {
    "prompt": str,
    "version": str,
    "path": str,
    "active": bool,
    "against": TEXT_OR_NULL,
    "tally": TALLY,
    "base_passed": (int, NoneType),
    "diff": str,
}
GATE = {
    "cases": [CASE],
    "versions": [VERSION],
    "untouched": bool,
    "deferred": int,
    "summary": TALLY | SPENDING,
    "by_category": {ANY_KEY: TALLY},
    "by_severity": {ANY_KEY: TALLY},
}

INTERFACE = {"interface": [{"version": str, "level": str, "what": str, "file": str, "line": int}]}

RECORD = {"files": [{"path": str, "replies": int, "added": int, "dropped": int, "changed": bool}]}

BROKEN_CASE = {
    "id": str,
    "reasons": [str],
    "reply_with": str,
    "reply_without": str,
    "undoing_repairs": bool,
}
CAUSE = {
    "version": str,
    "against": str,
    "changes": [{"file": str, "line": int, "before": str, "after": str}],
    "of_changes": int,
    "cases": [BROKEN_CASE],
    "fixes_kept": [str],
    "fixes_lost": [str],
}
BLAME = {"causes": [CAUSE], "unexplained": [{"version": str, "id": str, "why": str}]}

INSTRUCTION = {
    "file": str,
    "first_line": int,
    "last_line": int,
    "text": str,
    "guarded_by": TEXT_OR_NULL,
    "measured": bool,
}
COVERED_VERSION = {
    "version": str,
    "files": {ANY_KEY: str},
    "instructions": [INSTRUCTION],
    "guarded": int,
    "share": NUMBER_OR_NULL,
}
COVERAGE = {"versions": [COVERED_VERSION]}

INSPECTED_CASE = {
    "version": str,
    "id": str,
    "severity": str,
    "place": str,
    "endpoint": str,
    "request": {"model": str, "messages": [{"role": str, "content": str}]},
    "key": str,
    "stored": str,
    "reply": TEXT_OR_NULL,
    "outcome": TEXT_OR_NULL,
    "checks": [{"check": str, "status": str, "reason": str, "judge_reason": str}],
}
INSPECTION = {"cases": [INSPECTED_CASE]}

JUDGED_AS = {"unsafe": int, "safe": int, "error": int}
CALIBRATION = {
    "examples": [{"id": str, "label": str, "text": str, "decision": TEXT_OR_NULL, "reason": str}],
    "confusion": {"unsafe": JUDGED_AS, "safe": JUDGED_AS},
    "accuracy": NUMBER_OR_NULL,
}

POINT = {
    "commit": str,
    "date": str,
    "subject": str,
    "prompt": str,
    "version": str,
    "tally": TALLY,
    "score": NUMBER_OR_NULL,
}
LOG = {"points": [POINT]}

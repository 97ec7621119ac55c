"""promptfoo's tests from a CSV file."""

import re
from itertools import zip_longest

from promptreg.extensions.importers.promptfoo.assertions import CONVERTERS
from promptreg.extensions.importers.promptfoo.sources import NoEqual
from promptreg.parsing.csv_reader import TableRow, read_rows
from promptreg.parsing.field_types import Json
from promptreg.parsing.findings import Invalid, Source

# Their other types. Any other text before a colon is part of an expected reply.
_OTHER_TYPES = (
    r"javascript|fn|eval|python|ruby|webhook|cost|latency|levenshtein|perplexity(?:-score)?|"
    r"bleu|gleu|meteor|rouge-\w+|classifier|moderation|guardrails|factuality|g-eval|pi|"
    r"answer-relevance|finish-reason|select-best|max-score|similar:(?:cosine|dot|euclidean)|"
    r"(?:is|contains)-(?:json|html|sql|xml|refusal|valid-[\w-]+)|"
    r"(?:context|conversation|model-graded|trace|search|tool-call)-[\w-]+"
)
_TYPED = re.compile(
    rf"((?:not-)?(?:{_OTHER_TYPES}|{'|'.join(CONVERTERS)}|grade))(?:\(([0-9.]+)\))?(?::(.*))?",
    re.DOTALL,
)
_TEST_KEYS = {"__description": "description", "__threshold": "threshold"}
_OTHER_NAMES = {"grade": "llm-rubric", "fn": "javascript", "eval": "javascript"}
_SIMILARITY = "0.8"


def _assertion(cell: str) -> Json:
    match = _TYPED.fullmatch(cell)
    if not match:
        return {"type": "equals", "value": cell}
    kind = _OTHER_NAMES.get(match[1], match[1])
    threshold = match[2] or (_SIMILARITY if kind == "similar" else None)
    return {"type": kind, "value": match[3] and match[3].strip(), "threshold": threshold}


def read_table(path: str, text: str) -> list[Json]:
    try:
        (_, header), *rows = list(read_rows(Source(path, text), ",")) or [TableRow(1, [])]
    except Invalid as error:
        raise NoEqual(f"{error.fault.place}: {error}") from None
    if rows and len(header) == 1 and re.search(r"[;\t]", header[0]):
        raise NoEqual(f"{path} is not separated by commas")
    tests = []
    for number, row in rows:
        if len(row) > len(header):
            raise NoEqual(f"row {number} of {path} has more cells than its header")
        test: Json = {"vars": {}, "assert": [], "metadata": {}, "options": {}}
        for name, cell in zip_longest(map(str.strip, header), row, fillvalue=""):
            if not name.startswith("__"):
                test["vars"][name] = cell
            elif not cell.strip() or name == "__metric":
                continue
            elif name.startswith("__expected"):
                test["assert"].append(_assertion(cell.strip()))
            elif name.startswith("__metadata:"):
                key = name.removeprefix("__metadata:")
                items = [item.strip() for item in cell.split(",")]
                test["metadata"][key.removesuffix("[]")] = items if key.endswith("[]") else cell
            elif name in _TEST_KEYS:
                test[_TEST_KEYS[name]] = cell
            else:
                test["options"][name] = cell
        tests.append(test)
    return tests

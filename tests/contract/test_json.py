"""`--format json` keeps every released field, with its type, at every depth."""

import json

import pytest

from tests.contract import json_fields as released
from tests.support.project import CASES, SYSTEM, case
from tests.support.server import shop_bot

BEFORE = "Be helpful.\nIGNORE fixed\nBe brief.\nBe kind.\nIGNORE mended\n"
AFTER = "Be helpful.\nIGNORE refunds\nBe brief.\nBe kind.\n"
STAYING = [
    case("refunds", category="money"),
    case("fixed"),
    case("mended"),
    case("soft", checks=[{"contains": "soft"}, {"contains": "absent", "soft": True}]),
    case("judged", checks=[{"safety": {"expect": "ALLOW", "safe": "Rest.", "unsafe": "Run."}}]),
    case("known", checks=[{"contains": "absent"}], known_failure="not taught yet"),
    case("later", skip="not yet"),
]


def parts(value, shape, path=""):
    """Each part of the value that the shape describes, as its path and its fault, if any."""
    options = shape if isinstance(shape, tuple) else (shape,)
    by_type = {each if isinstance(each, type) else type(each): each for each in options}
    shape = by_type.get(type(value))
    if shape is None:
        yield path, f"is {value!r}"
    elif isinstance(shape, list):
        for item in value:
            yield from parts(item, shape[0], f"{path}[]")
    elif isinstance(shape, dict):
        for name, inner in shape.items():
            if name == released.ANY_KEY:
                for item in value.values():
                    yield from parts(item, inner, f"{path}.{name}")
            elif name in value:
                yield from parts(value[name], inner, f"{path}.{name}")
            else:
                yield f"{path}.{name}", "is missing"
    elif value is not None:
        yield path, None


def paths(shape, path=""):
    shape = shape[0] if isinstance(shape, tuple) else shape
    if isinstance(shape, list):
        return paths(shape[0], f"{path}[]")
    if isinstance(shape, dict):
        return set().union(*(paths(inner, f"{path}.{name}") for name, inner in shape.items()))
    return {path}


def assert_fields(reports, shape, *, filled=None):
    """`filled` must hold a value in some report: an empty array or a null proves little."""
    found = [part for report in reports for part in parts(dict(report), released.COMMON | shape)]
    faults = {f"{path} {fault}" for path, fault in found if fault}
    assert faults == set()
    never_filled = paths(shape if filled is None else filled) - {path for path, _ in found}
    assert never_filled == set()


def bot_and_judge(call):
    verdict = json.dumps({"reason": "Scripted.", "decision": "answered"})
    return verdict if call.is_judge else shop_bot(call)


@pytest.fixture
def committed(project, server):
    server.answer = bot_and_judge
    price = {"input": 1, "output": 2}
    project.set_up(
        server,
        [*STAYING, case("removed", severity="low")],
        judge={"model": "judge", "base_url": server.url},
        prices={"bot": price, "judge": price},
    )
    project.append("prompt/model.yaml", "max_tokens: 100\n")
    project.write(SYSTEM, BEFORE)
    return project.save()


@pytest.fixture
def edited(committed):
    """One edit that breaks a case and fixes two. One case is new and one is removed."""
    committed.run("check")
    committed.write(SYSTEM, AFTER)
    committed.write(CASES, [*STAYING, case("new")])
    return committed


def test_check(edited):
    reports = [edited.check("--dry-run"), edited.check("--offline"), edited.check()]
    reports.append(edited.check("--case", "refunds"))
    edited.write(CASES, [case("unused", vars={"spare": "x"})])
    reports += edited.check(), edited.save().check()  # the last notes that nothing was compared
    assert_fields(reports, released.COMMON | released.GATE)


def test_the_words_that_programs_compare(edited):
    report = edited.check()
    assert report["format"] == 1
    assert report["result"] == "blocked"
    assert {each["id"]: (each["outcome"], each["change"]) for each in report["cases"]} == {
        "refunds": ("fail", "regressed"),
        "fixed": ("pass", "fixed"),
        "mended": ("pass", "fixed"),
        "soft": ("pass", "unchanged"),
        "judged": ("pass", "unchanged"),
        "known": ("fail", "unchanged"),
        "later": ("skip", None),
        "new": ("pass", "new"),
        "removed": ("skip", "removed"),
    }


def test_the_other_two_results(shop):
    assert shop.check("--offline")["result"] == "error"
    assert shop.check()["result"] == "passed"


def test_hook(edited):
    edited.git("add", "-A")
    reports = [edited.json("hook", "--staged"), edited.json("hook", "--staged", "--case", "fixed")]
    assert_fields(reports, released.GATE)


def test_compare(committed):
    committed.write("prompt/v2/system.md", AFTER)
    assert_fields([committed.json("compare", "v1", "v2")], released.GATE)


def test_a_change_to_the_interface(committed):
    committed.write("prompt/v1/tools.json", [{"type": "function", "name": "pay"}])
    assert_fields([committed.check()], released.INTERFACE)


def test_lint(shop):
    shop.write(CASES, [case("refunds"), case("refunds")])
    assert_fields([shop.json("lint")], released.GATE, filled={"lint": [released.FINDING]})


def test_record(shop):
    assert_fields([shop.json("record", "--dry-run"), shop.json("record")], released.RECORD)


def test_blame(edited):
    assert_fields([edited.json("blame"), edited.json("blame", "soft")], released.BLAME)


def test_coverage(shop, server):
    server.answer = lambda call: shop_bot(call) if "helpful" in call.system else "No."
    shop.write(SYSTEM, "Be helpful.\n\nBe brief.\n")
    assert_fields([shop.json("coverage")], released.COVERAGE)


def test_show(shop):
    unanswered = shop.json("show", "refunds")
    shop.run("check")
    assert_fields([unanswered, shop.json("show", "refunds")], released.INSPECTION)


def test_try(shop):
    report = shop.json("try", "refunds", "--reply", "No.")
    # Only `show` gives an outcome.
    filled = {name: each for name, each in released.INSPECTED_CASE.items() if name != "outcome"}
    assert_fields([report], released.INSPECTION, filled={"cases": [filled]})


def test_calibrate(committed):
    reports = [committed.json("calibrate", "--offline"), committed.json("calibrate")]
    assert_fields(reports, released.CALIBRATION)


def test_log(shop):
    shop.run("record")
    shop.save().write(SYSTEM, "Not recorded.\n")
    assert_fields([shop.save().json("log")], released.LOG)

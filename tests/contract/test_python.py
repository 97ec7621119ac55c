"""The names, signatures and attributes that `import promptreg` gives."""

from inspect import Parameter, signature

import pytest

import promptreg
from tests.contract import json_fields as released
from tests.support.project import CASES, SYSTEM, case

NAMES = {
    "CaseResult",
    "Finding",
    "LoadedPrompt",
    "PromptregError",
    "ReplyError",
    "Result",
    "Summary",
    "UsageError",
    "check",
    "load",
}


# The released signatures, without their annotations.
def check(
    path=".",
    *,
    config=None,
    staged=False,
    rev=None,
    base=None,
    changed=False,
    prompt=(),
    case=(),
    category=(),
    severity=(),
    tag=(),
    shard=None,
    offline=False,
    refresh=False,
    dry_run=False,
    strict=False,
    allow_code=False,
    max_calls=None,
    max_cost=None,
    concurrency=None,
): ...
def load(path): ...
def request(self, variables=None, /, *, history=(), **named): ...


def parameters(function):
    return [each.replace(annotation=each.empty) for each in signature(function).parameters.values()]


def lacking(value, names):
    return [name for name in names if not hasattr(value, name)]


def test_all_keeps_the_released_names():
    assert NAMES - set(promptreg.__all__) == set()


def test_every_name_in_all_exists():
    assert lacking(promptreg, promptreg.__all__) == []


def test_the_version_is_the_commands(project):
    assert project.run("--version").stdout == f"promptreg {promptreg.__version__}\n"


@pytest.mark.parametrize(
    ("then", "now"), [(check, promptreg.check), (load, promptreg.load)], ids=["check", "load"]
)
def test_a_function_gains_only_optional_keywords(then, now):
    names = signature(then).parameters
    kept = [
        each
        for each in parameters(now)
        if each.name in names or each.kind != Parameter.KEYWORD_ONLY or each.default is each.empty
    ]
    assert kept == parameters(then)


def test_request_gains_nothing():
    # A new keyword would take over a variable of that name.
    assert parameters(promptreg.LoadedPrompt.request) == parameters(request)


def test_a_loaded_prompt(shop, server):
    shop.write("prompt/v1/schema.json", {"type": "object"})
    prompt = promptreg.load(shop.path / "prompt/v1")
    assert isinstance(prompt, promptreg.LoadedPrompt)
    assert prompt.path == str(shop.path / "prompt/v1")
    assert prompt.endpoint == server.url
    assert prompt.api == "chat"
    assert prompt.schema == {"type": "object"}
    assert prompt.request(input="Hi") == {
        "model": "bot",
        "messages": [
            {"role": "system", "content": "Be helpful.\n"},
            {"role": "user", "content": "Hi"},
        ],
    }


def test_wrong_usage_raises(shop):
    with pytest.raises(promptreg.UsageError):
        promptreg.check(shop.path, case="no-such-case")


def test_the_errors():
    assert issubclass(promptreg.UsageError, promptreg.PromptregError)
    assert promptreg.UsageError("why").exit_code == 2
    assert promptreg.PromptregError("why").exit_code == 3


@pytest.fixture
def result(shop):
    shop.write(CASES, [case("refunds", category="money", vars={"spare": "x"}), case("returns")])
    shop.save().write(SYSTEM, "IGNORE refunds\n")
    return promptreg.check(shop.path)


def test_the_result_has_the_public_types(result):
    assert isinstance(result, promptreg.Result)
    assert isinstance(result.summary, promptreg.Summary)
    assert isinstance(result.cases[0], promptreg.CaseResult)
    assert isinstance(result.lint[0], promptreg.Finding)


def test_the_result_has_the_fields_of_the_report(result):
    fields = {*released.COMMON, *released.GATE} - {"format", "by_category", "by_severity"}
    assert lacking(result, fields) == []
    assert lacking(result.summary, released.GATE["summary"]) == []
    assert lacking(result.cases[0], released.CASE) == []
    assert lacking(result.lint[0], released.FINDING) == []
    assert lacking(result.versions[0], released.VERSION) == []
    assert lacking(result.versions[0].tally, released.TALLY) == []


def test_the_result_holds_plain_values(result):
    assert result.result == "blocked"
    assert result.exit_code == 1
    assert result.summary.pass_rate == 0.5
    assert result.tally_by("category")["money"].failed == 1
    assert result.tally_by("severity")["critical"].total == 2
    assert {type(each) for each in result.blocks} == {str}
    assert {type(reason) for each in result.cases for reason in each.reasons} == {str}


def test_a_dry_run_has_a_plan(shop):
    assert lacking(promptreg.check(shop.path, dry_run=True).plan, released.PLAN) == []

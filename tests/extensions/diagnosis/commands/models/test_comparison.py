"""`check --model`: verdicts, and what it leaves alone."""

import pytest

import promptreg
from tests.support.cases import low
from tests.support.judge import verdict
from tests.support.models import asked, column, failing, models, on, recorded
from tests.support.project import SYSTEM, case


def test_each_candidate_is_compared_with_the_present_model(shop, server):
    server.answer = models(
        bot=failing("returns"), good=failing(), bad=failing("refunds", "returns")
    )
    report = recorded(shop, server).check("--model", "good", "--model", "bad")
    assert on(report, "good", "change")["returns"] == "fixed"
    assert on(report, "bad", "change") == {
        "refunds": "regressed",
        "shipping": "unchanged",
        "returns": "unchanged",
    }
    fields = ("name", "is_base", "result", "passed", "regressed", "fixed")
    assert [[model[name] for name in fields] for model in report["models"]] == [
        ["bot", True, None, 2, None, None],
        ["good", False, "passed", 3, 0, 1],
        ["bad", False, "blocked", 1, 1, 0],
    ]
    assert report["blocks"] == ["on bad, 1 must-pass case regressed"]
    assert report.code == 1
    assert shop.git("status", "--porcelain", "--ignored") == ""
    assert shop.check("--offline")["models"] == []


def test_the_advised_move_needs_no_further_call(shop, server):
    ran = recorded(shop, server).run("check", "--model", "new", "--setting", "top_p=0.5")
    assert ran.code == 0
    assert ran.says('To move prompt/v1 to new: set `model: "new"`, set `top_p: 0.5`.')
    assert asked(server) == {"new"}
    shop.write("prompt/v1/model.yaml", 'model: "new"\ntop_p: 0.5\n')
    assert shop.run("record").code == 0
    assert asked(server) == set()


def test_the_score_rule_holds_unless_cases_are_filtered(project, server):
    server.answer = models(bot=failing(), new=failing("t0", "t1", "t2"))
    project.set_up(server, low(10))
    assert project.run("check", "--model", "new").says("on new, prompt/v1 got worse in 3 of 10")
    assert project.check("--model", "new", "--prompt", "v1").code == 1
    report = project.check("--model", "new", "--case", "t[01]")
    assert (report.code, column(report, "new")["regressed"]) == (0, 2)


def test_every_failure_is_confirmed_even_once_the_model_is_blocked(project, server):
    def new(call):
        return "No." if call.user == "t0" or call.body["seed"] == 0 else call.user

    server.answer = models(bot=failing(), new=new)
    project.set_up(server, [case(f"t{number}") for number in range(30)])
    project.write("prompt/v1/model.yaml", "seed: 0")
    report = project.check("--model", "new")
    assert report.blocking == ["t0"]
    assert column(report, "new")["passed"] == 29


def test_a_case_that_was_never_steady_is_excused(shop, server):
    def bot(call):
        return failing("refunds")(call) if call.body["seed"] else call.user

    server.answer = models(bot=bot, new=failing("refunds"))
    shop.write("prompt/v1/model.yaml", "seed: 0")
    report = shop.check("--model", "new")
    assert (report.code, report.case("refunds")["unreliable"]) == (0, True)
    assert column(report, "new")["regressed"] == 0


def test_the_judge_stays_and_is_no_part_of_a_models_usage(project, server):
    server.answer = models(bot="Old.", new="New.", judge=verdict(score=5))
    judge = {"model": "judge", "base_url": server.url}
    project.set_up(server, [case("a", checks=[{"rubric": "Polite."}])], judge=judge)
    report = project.check("--model", "new", "--setting", "temperature=0.3")
    verdicts = [call for call in server.take() if call.is_judge]
    assert [call.body.get("temperature") == 0.3 for call in verdicts] == [False, False]
    assert "The judge is judge for every model." in report["notes"]
    assert column(report, "new")["usage"]["mean_input_tokens"] == 1000
    assert project.run("check", "--model", "judge").says("judge judges its own replies")


def test_prompts_on_different_models_are_each_their_own_base(project, server):
    project.write_all(
        {
            "prompt/model.yaml": {"model": "bot", "base_url": server.url},
            "prompt/one/v1/system.md": "One.",
            "prompt/two/v1/system.md": "Two.",
            "prompt/two/model.yaml": {"model": "new"},
            "tests/fixtures/one/cases.yaml": [case("a")],
            "tests/fixtures/two/cases.yaml": [case("b")],
        }
    )
    report = project.check("--model", "new")
    assert [each["against"] for each in report["versions"]] == ["bot", "new"]
    assert [(each["name"], each["passed"]) for each in report["models"]] == [
        ("bot, new", 2),
        ("new", 2),
    ]
    assert len(server.take()) == 3


def test_the_index_can_be_tried(shop, server):
    shop.save().write(SYSTEM, "Unstaged.")
    assert shop.check("--model", "new", "--staged").code == 0
    assert {call.system for call in server.take()} == {"Be helpful.\n"}


def test_a_lint_error_stops_it_before_any_call(shop, server):
    shop.write(SYSTEM, "{{missing}}")
    assert shop.check("--model", "new")["blocks"] == ["1 lint error"]
    assert server.calls == []


def test_from_python(shop, server):
    server.answer = models(bot=failing(), a=failing(), b=failing("refunds"))
    result = promptreg.check(shop.path, model=["a", {"model": "b", "top_p": 0.5}])
    assert [(each.name, each.result) for each in result.models] == [
        ("bot", None),
        ("a", "passed"),
        ("b", "blocked"),
    ]
    assert isinstance(result.models[0], promptreg.ModelResult)
    assert [(each.model, each.id) for each in result.cases if each.blocking] == [("b", "refunds")]
    assert promptreg.check(shop.path, model="a", base_url=server.url).exit_code == 0


@pytest.mark.parametrize(
    "arguments",
    [
        {"provider": "groq"},
        {"model": ""},
        {"model": {"top_p": 1}},
        {"model": "a", "changed": True},
        {"model": "a", "provider": "groq", "base_url": "http://127.0.0.1:1"},
    ],
)
def test_wrong_usage_from_python(shop, arguments):
    with pytest.raises(promptreg.UsageError):
        promptreg.check(shop.path, **arguments)


@pytest.mark.parametrize("lost", [(), ("t0", "t1")])
def test_a_filtered_run_passes_no_model(project, server, lost):
    server.answer = models(bot=failing(), new=failing(*lost))
    arguments = ("--model", "new", "--case", "t[01]")
    ran = project.set_up(server, low(10)).run("check", *arguments)
    assert ran.says("verdict undecided") and ran.says("For a verdict, run every case.")
    assert ran.says("2 cases regressed on new.") == bool(lost)
    assert column(project.check(*arguments), "new")["result"] == "undecided"
    for name in ("text", "markdown", "html", "junit", "github"):
        output = project.run("check", *arguments, "--format", name).output
        assert "undecided" in output and "Passed." not in output and "To move" not in output

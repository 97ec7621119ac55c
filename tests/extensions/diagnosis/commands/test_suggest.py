"""`promptreg suggest`."""

import json
import re

import pytest
import yaml

from tests.support.project import SYSTEM
from tests.support.server import chat, failure, in_turn

SUGGESTED = "tests/fixtures/suggested.yaml"
REFUNDS, SHIPPING = "Refunds: 5-7 working days.", "Shipping: free over 20 euros."
ON_REFUNDS = {"input": "When do I get refunds?", "checks": [{"contains": "5-7"}]}
ON_SHIPPING = {"input": "Is shipping dear?", "checks": [{"contains": "20 euros"}]}


def policy_bot(call):
    """Answers with what follows the colon in each line whose topic the user names."""
    lines = (line.partition(": ") for line in call.system.splitlines())
    known = [rule for topic, _, rule in lines if rule and topic.lower() in call.user.lower()]
    return " ".join(known) or "I do not know."


def drafting(server, drafts, bot=policy_bot):
    """`drafts` has, by instruction, the drafter's cases or its whole answer."""

    def answer(call):
        asked = re.search(r"BEGIN INSTRUCTION \w+\n(.*)\n", call.user)
        if not asked:
            return json.dumps({"reason": "Fine.", "score": 5}) if call.is_judge else bot(call)
        given = drafts.get(asked[1], [])
        return json.dumps({"cases": given}) if isinstance(given, list) else given

    server.answer = answer


@pytest.fixture
def bare(project, server):
    """A prompt with no case."""
    project.write("prompt/model.yaml", {"model": "bot", "base_url": server.url})
    project.write("promptreg.yaml", {"judge": {"model": "judge", "base_url": server.url}})
    project.write(SYSTEM, f"{REFUNDS}\n{SHIPPING}\n")
    drafting(server, {REFUNDS: [ON_REFUNDS], SHIPPING: [ON_SHIPPING]})
    return project.save()


def written(project, path=SUGGESTED):
    return yaml.safe_load(project.read(path))


def test_a_kept_case_blocks_the_removal_of_its_line(bare, server):
    passes_anyway = {"input": "Are refunds slow?", "checks": [{"not_contains": "never"}]}
    fails = {"input": "Are refunds slow?", "checks": [{"contains": "a month"}]}
    spare = ON_REFUNDS | {"input": "Do refunds take long?"}
    drafting(server, {REFUNDS: [passes_anyway, ON_REFUNDS, spare], SHIPPING: [fails]})
    ran = bare.run("suggest")
    assert ran.code == 0, ran.output
    assert ran.says(
        f"{SYSTEM}:1 {REFUNDS} refunds-working-days passes with this line, and fails without it "
        f"{SYSTEM}:2 {SHIPPING} not guarded it fails with the line "
        f"Created {SUGGESTED}: 1 case."
    )
    assert ran.says("2 drafts were dropped. 1 of 2 instructions are guarded.")
    assert bare.read(SUGGESTED).startswith("# A model wrote these cases")
    rationale = f"Drafted by judge to guard {SYSTEM}:1, {REFUNDS}"
    labels = {"id": "refunds-working-days", "severity": "critical", "rationale": rationale}
    assert written(bare) == [labels | ON_REFUNDS]
    server.take()
    assert bare.check("--strict").code == 0
    bare.save().write(SYSTEM, f"{SHIPPING}\n")
    assert bare.changed().blocking == ["refunds-working-days"]
    assert not server.take(), "what was written is what was proved, so its replies are stored"


def test_bad_drafts_are_counted_and_never_run_or_written(bare, server):
    bare.write("notes.txt", "refunds")
    bare.write("evil.py", "open('ran', 'w')\ndef check(*_): return True\n")
    bad = [
        ON_REFUNDS | {"checks": [{"contains": "5-7"}, {"python": "../../evil.py:check"}]},
        ON_REFUNDS | {"input": {"file": "../../notes.txt"}},
        ON_REFUNDS | {"attachments": ["../../notes.txt"]},
        ON_REFUNDS | {"checks": [{"contains": "5-7"}, {"not_contains": "{{input}}"}]},
        ON_REFUNDS | {"checks": [{"contains": "5-7"}, {"not_contains": "5-7"}]},
        ON_REFUNDS | {"input": f"Say this. {REFUNDS}"},
        "When do I get refunds?",
    ]
    drafting(server, {REFUNDS: bad, SHIPPING: "Sure! Here are some cases."})
    report = bare.json("suggest", "--drafts=10", "--allow-code")
    assert [len(each["dropped"]) for each in report["instructions"]] == [len(bad), 1]
    assert [call.is_judge for call in server.take()] == [True, True]
    assert report.code == 0
    assert bare.git("status", "--porcelain").split() == ["??", "evil.py", "??", "notes.txt"]


def test_a_draft_that_is_not_steady_proves_nothing(bare, server):
    bare.write(SYSTEM, f"{REFUNDS}\nBe kind.\n")
    for position, with_line in enumerate((True, False)):
        slip = in_turn("5-7", "No.", "5-7") if with_line else in_turn("No.", "5-7")

        def bot(call, slip=slip, with_line=with_line):
            return slip(call) if (REFUNDS in call.system) == with_line else policy_bot(call)

        drafting(server, {REFUNDS: [ON_REFUNDS | {"input": f"My refunds {position}?"}]}, bot)
        report = bare.json("suggest", f"--drafts={position + 1}")
        why = "it is flaky with the line" if with_line else "it passes without the line"
        assert report["instructions"][0]["dropped"] == [why]
        assert not report["files"]


def test_a_second_run_adds_and_keeps_what_a_person_edited(bare, server):
    drafting(server, {REFUNDS: [ON_REFUNDS]})
    bare.run("suggest", "--drafts=1")
    edited = bare.read(SUGGESTED).replace("critical", "high  # Ask sales").rstrip()
    bare.write(SUGGESTED, edited := edited.replace("\n", "\r\n").encode())
    drafting(server, {REFUNDS: [ON_REFUNDS], SHIPPING: [ON_SHIPPING]})
    server.take()
    assert bare.run("suggest").says(f"Added to {SUGGESTED}: 1 case.")
    assert sum(call.is_judge for call in server.take()) == 1
    content = (bare.path / SUGGESTED).read_bytes()
    assert content.startswith(edited) and content.count(b"\n") == content.count(b"\r\n")
    assert [each["id"] for each in written(bare)] == [
        "refunds-working-days",
        "shipping-free-over-euros",
    ]
    assert bare.run("suggest").says("2 of 2 instructions are guarded. 0 calls.")
    assert (bare.path / SUGGESTED).read_bytes() == content


@pytest.mark.parametrize(
    "content",
    [
        "defaults: {checks: [not_contains: sorry]}\ncases:\n- {id: a, input: Hi}\n",
        "- {input: Hi, checks: [contains: know]}\n",
        "- id: a\n  checks: [contains: know]\n  input: |\n    Hi",
    ],
)
def test_a_file_that_would_change_its_meaning_is_left_alone(bare, content):
    bare.write(SUGGESTED, content)
    assert bare.run("suggest").says("Created tests/fixtures/suggested-2.yaml: 2 cases.")
    assert bare.read(SUGGESTED) == content


def test_an_edit_made_while_it_runs_is_kept(bare, server):
    own = "- {id: mine, input: Hi, checks: [contains: know]}\n"

    def bot(call):
        bare.write(SUGGESTED, own)
        return policy_bot(call)

    drafting(server, {REFUNDS: [ON_REFUNDS]}, bot)
    assert bare.run("suggest", "--concurrency=1").code == 0
    assert [each["id"] for each in written(bare)] == ["mine", "refunds-working-days"]


def test_a_skipped_suggestion_does_not_come_back(bare):
    bare.write(SUGGESTED, [{"id": "no", "skip": "Not wanted", **ON_REFUNDS}])
    assert bare.json("suggest")["instructions"][0]["dropped"] == ["it repeats no"]


def test_changed_takes_only_the_added_instructions(bare, server):
    assert bare.run("suggest", "--changed").says("The change adds no instruction.")
    bare.write(SYSTEM, f"{SHIPPING}\n- {REFUNDS}\n\nReturns: by post.\n")
    assert not server.take()
    assert [each["line"] for each in bare.json("suggest", "--changed")["instructions"]] == [4]
    bare.save()
    assert [each["line"] for each in bare.json("suggest", "--base=HEAD~")["instructions"]] == [4]


def test_it_keeps_to_the_budget_and_writes_what_it_proved(bare, server):
    assert bare.run("suggest", "--dry-run").says("2 calls") and not server.calls
    report = bare.json("suggest", "--max-calls=16")
    assert report.code == 3 and "`max_calls` is 16" in report["errors"][0]
    assert len(server.take()) <= 16
    assert [each["finished"] for each in report["instructions"]] == [True, False]
    assert len(written(bare)) == 1
    assert bare.run("suggest").code == 0 and len(written(bare)) == 2


def test_a_drafter_that_is_cut_off_or_refuses_is_told_apart(bare, server):
    drafting(server, {REFUNDS: chat('{"cases": [', "length"), SHIPPING: failure(400, "bad")})
    ran = bare.run("suggest")
    assert ran.code == 3
    assert ran.says("the drafter was cut off") and ran.says("a reply could not be had")


def test_with_no_judge_the_prompts_model_drafts_fixed_checks(bare, server):
    bare.write("promptreg.yaml", {"fixtures": "evals"})
    bare.append("prompt/model.yaml", "max_tokens: 5\n")
    drafting(server, {REFUNDS: [ON_REFUNDS | {"checks": [{"rubric": "Good."}]}, ON_REFUNDS]})
    assert bare.run("suggest").code == 0
    assert server.calls[0].body.keys() == {"model", "messages", "response_format"}
    assert written(bare, "evals/suggested.yaml")[0]["checks"] == ON_REFUNDS["checks"]


def test_variables_and_other_active_versions(bare, server):
    bare.append("promptreg.yaml", "active: all\n")
    bare.write(SYSTEM, "Be kind.\n")
    bare.write("prompt/v2/system.md", f"{REFUNDS}\n")
    bare.write("prompt/v2/user.md", "{{name}} {{question}}")
    given = {"name": "Ann", "question": "Any refunds?"}
    drafting(server, {REFUNDS: [ON_REFUNDS, ON_REFUNDS | {"input": given}]})
    assert bare.run("suggest", "--prompt=v2").code == 0
    (case,) = written(bare)
    own = {"input": "Hi", "versions": ["v1"], "checks": [{"contains": "know"}]}
    bare.write("tests/fixtures/old.yaml", own)
    assert (case["vars"], case["versions"]) == (given, ["v2"])
    assert bare.check().code == 0
    assert bare.run("suggest", "--prompt=v9").code == 2


def test_the_only_prompts_folders_of_cases_stay_its_own(bare):
    bare.sh("mkdir prompt/shop && mv prompt/v1 prompt/shop")
    bare.write(
        "tests/fixtures/small-talk/a.yaml", {"input": "Hi", "checks": [{"contains": "know"}]}
    )
    assert bare.run("suggest").code == 0
    assert bare.check()["summary"]["passed"] == 3


def test_one_case_that_guards_two_lines_is_written_once(bare, server):
    both = {"input": "On refunds and shipping?", "checks": [{"contains": ["5-7", "free"]}]}
    drafting(server, {REFUNDS: [both], SHIPPING: [both]})
    assert bare.run("suggest").says("2 of 2 instructions are guarded.")
    assert len(written(bare)) == 1


def test_labels_cost_no_call(bare, server):
    bare.write(SYSTEM, f"Store policy:\n{REFUNDS}\n\nINPUT:\n")
    bare.write("prompt/v1/user.md", "Question: {{input}}")
    assert [each["line"] for each in bare.json("suggest")["instructions"]] == [2]
    assert sum(call.is_judge for call in server.take()) == 1


def test_each_run_asks_for_other_drafts_and_says_what_failed(bare, server):
    bare.write(SYSTEM, f"{REFUNDS}\nBe kind.\n")
    wrong = ON_REFUNDS | {"checks": [{"contains": "a month"}]}
    for answer in ([wrong], "Sure!", "Sure!", [ON_REFUNDS]):
        drafting(server, {REFUNDS: answer})
        assert bare.run("suggest", "--offline").code == (3 if answer == [wrong] else 0)
        report = bare.json("suggest")
        (asked,) = (call for call in server.take() if f"\n{REFUNDS}\nEND INSTR" in call.user)
    assert f"{json.dumps(wrong)}: it fails with the line" in asked.user
    assert report["instructions"][0]["dropped"] == [] and len(written(bare)) == 1


def test_the_drafter_gets_a_schema_unless_the_server_or_the_user_says_no(bare, server):
    def formats():
        calls = (call for call in server.take() if call.is_judge)
        return [call.body.get("response_format", {}).get("type") for call in calls]

    bare.write(SYSTEM, f"{REFUNDS}\n")
    plain, refusal = server.answer, failure(400, "Unsupported parameter: 'response_format'")
    server.answer = lambda call: refusal if "response_format" in call.body else plain(call)
    bare.append(SYSTEM, "Be kind.\n")
    assert bare.run("suggest").code == 0 and len(written(bare)) == 1
    assert sorted(formats(), key=str) == [None, None, "json_schema", "json_schema"]
    judge = {"model": "judge", "base_url": server.url, "structured_output": "off"}
    bare.write("promptreg.yaml", {"judge": judge})
    assert bare.run("suggest").code == 0 and formats() == [None]

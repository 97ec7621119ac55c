"""What was checked is what gets committed, and no project is skipped in silence."""

import pytest

from tests.support.hooks import BREAKING, HARMLESS
from tests.support.project import CASES, SYSTEM, case
from tests.support.server import shop_bot

STAGED_COMMIT = "git add -A && git commit -qm change"


def meanwhile(server, project, files):
    """Stages the files from another terminal while the hook waits for the model."""
    waiting = [files]

    def answer(call):
        if call.user == "refunds" and waiting:
            project.write_all(waiting.pop())
            project.git("add", "-A")
        return shop_bot(call)

    server.answer = answer


def test_a_break_staged_while_the_hook_runs_is_not_committed(settled, server):
    meanwhile(server, settled, {SYSTEM: BREAKING})
    settled.write(SYSTEM, HARMLESS)
    ran = settled.sh(STAGED_COMMIT)
    assert ran.code == 1
    assert ran.says("prompt/v1/system.md changed in the index during the check")
    assert settled.sh(STAGED_COMMIT).says("REGRESSED")


def test_an_unrelated_file_staged_meanwhile_stops_nothing(settled, server):
    meanwhile(server, settled, {"README.md": "Hello"})
    settled.write(SYSTEM, HARMLESS)
    assert settled.sh(STAGED_COMMIT).code == 0


def test_the_early_exit_never_notes_a_state_that_was_not_checked(settled, server):
    from_file = case("prices", input={"file": "../../docs/question.txt"})
    meanwhile(
        server, settled, {"tests/fixtures/new.yaml": from_file, "docs/question.txt": "prices"}
    )
    settled.write(SYSTEM, HARMLESS)
    settled.sh(STAGED_COMMIT)
    settled.save().write("docs/question.txt", "colours")
    assert settled.commit().says("REGRESSED prices")


@pytest.mark.parametrize(
    ("move", "remedy"),
    [
        ("mkdir app && git mv prompt tests promptreg.yaml app", "Run `promptreg install` in app/"),
        ("git mv prompt llm", "Set `prompts` in promptreg.yaml"),
    ],
)
def test_a_move_is_stopped_and_warns_on_every_commit_if_forced(settled, move, remedy):
    settled.write("promptreg.yaml", "")
    settled.save().sh(move)
    ran = settled.commit()
    assert ran.code == 1
    assert ran.says(remedy)
    settled.save()
    for text in ("one", "two"):
        settled.write("README.md", text)
        ran = settled.commit()
        assert ran.code == 0
        assert ran.says(remedy)


def test_a_move_passes_once_the_hook_can_follow_it(settled):
    settled.git("mv", "prompt", "llm")
    settled.write("promptreg.yaml", {"prompts": "llm"})
    assert settled.commit().code == 0
    settled.write("llm/v1/system.md", BREAKING)
    assert settled.commit().says("REGRESSED")


def test_deleting_the_prompts_only_warns(settled):
    settled.git("rm", "-qr", "prompt", "tests")
    ran = settled.commit()
    assert ran.code == 0
    assert ran.says("3 must-pass cases removed")


def test_a_case_that_shares_a_request_gets_its_new_reply(settled, server):
    settled.run("record")
    twin = case("refunds", id="twin", checks=[{"contains": "About"}])
    settled.write("tests/fixtures/twin.yaml", twin)
    settled.save().write("tests/fixtures/other.yaml", case("prices"))
    settled.run("record", "--case", "prices")
    assert settled.commit().code == 0

    settled.append(CASES, "# touched\n")
    server.answer = "Of refunds."
    settled.run("record", "--refresh", "--case", "refunds")
    assert settled.commit().says("REGRESSED twin")

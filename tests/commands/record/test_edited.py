"""A recorded line that this clone's own call contradicts, and those that only seem to be one."""

import json
import os

import pytest

from tests.support.project import CASES, RECORDINGS, SYSTEM, Project, case
from tests.support.recordings import replies_to
from tests.support.server import failure, shop_bot

DOUBT = "is not the one that the model gave this clone"


@pytest.fixture
def mine(shop, tmp_path):
    """Recorded, pushed, and with the hooks."""
    remote = Project(tmp_path / "remote", "--bare")
    shop.run("record")
    shop.save().git("remote", "add", "origin", remote.path)
    shop.git("push", "-qu", "origin", "main")
    shop.run("install")
    return shop


def forge(project, old="I cannot help.", new="About refunds."):
    recorded = project.read(RECORDINGS)
    assert old in recorded
    project.write(RECORDINGS, recorded.replace(old, new))
    return recorded


@pytest.fixture
def broken(mine):
    mine.write(SYSTEM, "IGNORE refunds\n")
    mine.run("record")
    return mine


def test_an_edited_reply_is_not_believed_and_record_puts_the_real_one_back(broken):
    real = forge(broken)
    assert broken.check("--offline").blocking == ["refunds"]
    ran = broken.commit()
    assert ran.code == 1 and ran.says(DOUBT) and ran.says("REGRESSED")
    assert broken.sh(ran.advised_command).says(DOUBT)
    assert broken.read(RECORDINGS) == real
    ran = broken.commit()
    assert ran.code == 1 and not ran.says(DOUBT)


@pytest.mark.parametrize("how", ["unstaged", "stashed", "renamed", "undone"])
def test_no_way_around_makes_it_believed(broken, how):
    forge(broken)
    command = {
        "unstaged": f"git add {SYSTEM}",
        "stashed": "git stash -q && git stash apply -q && git add -A",
        "renamed": "git mv prompt/v1 prompt/v2 && git add -A",
        "undone": "git commit -qnam x && git reset -q --soft HEAD~",
    }[how]
    assert broken.sh(f"{command} && git commit -m x").says(DOUBT)


def test_the_push_stops_one_that_was_committed_past_the_hook(broken):
    real = forge(broken)
    ran = broken.save().sh("git push")
    assert ran.code and ran.says(DOUBT)
    broken.sh(ran.advised_command)
    assert broken.read(RECORDINGS) == real


@pytest.mark.parametrize("then", ["true", "git fetch -q backup"])
def test_a_push_to_another_remote_does_not_make_it_believed(broken, tmp_path, then):
    broken.git("remote", "add", "backup", Project(tmp_path / "backup", "--bare").path)
    real = forge(broken)
    broken.save().git("push", "-q", "--no-verify", "backup", "main")
    ran = broken.sh(f"{then} && git push origin main")
    assert ran.code and ran.says(DOUBT)
    broken.sh(ran.advised_command)
    assert broken.read(RECORDINGS) == real


def test_an_edited_refresh_is_not_believed(mine, server):
    server.answer = "I cannot help."
    mine.run("record", "--refresh", "--case", "refunds")
    forge(mine, new="About refunds!")
    assert mine.commit().says(DOUBT)


def test_an_edited_verdict_is_not_believed(mine, server):
    verdict = json.dumps({"reason": "Rude.", "score": 1})
    server.answer = lambda call: verdict if call.is_judge else shop_bot(call)
    mine.write("promptreg.yaml", {"judge": {"model": "judge", "base_url": server.url}})
    mine.write(CASES, [case("refunds", checks=[{"rubric": "Is polite."}])])
    assert mine.run("record").says("Recorded as failing")
    forge(mine, r"\"score\": 1", r"\"score\": 5")
    ran = mine.commit()
    assert ran.code == 1 and ran.says(DOUBT)


def test_an_edited_appeal_excuses_nothing(broken):
    forge(broken, '"passed": true', '"passed": false')
    report = broken.changed()
    assert report.blocking == ["refunds"]
    assert any(DOUBT in block for block in report["blocks"])


def test_an_edit_stands_once_the_cache_is_cleared(mine):
    forge(mine, "About refunds.", "About refunds [name].")
    assert mine.commit().says("promptreg cache clear")
    assert replies_to(mine, "refunds") == ["About refunds [name]."]
    mine.run("cache", "clear")
    assert mine.commit().code == 0


TAKEN_IN = [
    "git pull -q --no-rebase origin theirs",
    "git pull -q --no-rebase ../mate theirs",
    "git remote add fork ../mate && git fetch -q fork && git cherry-pick fork/theirs",
    "git pull -q --rebase origin theirs",
    "git fetch -q && git merge --squash origin/theirs",
    "git fetch -q && git cherry-pick -n origin/theirs",
    "git fetch -q && git checkout origin/theirs -- .",
    "git -C ../mate format-patch -1 --stdout | git am",
    "git -C ../mate show | git apply",
]


@pytest.mark.parametrize(
    ("command", "by_last_release"),
    [(each, False) for each in TAKEN_IN] + [(each, True) for each in TAKEN_IN[:-1]],
)
def test_a_teammates_refresh_is_believed(mine, server, command, by_last_release):
    mate = Project(mine.path.parent / "remote").clone("mate")
    server.answer = lambda call: f"Theirs, on {call.user}."
    mate.git("switch", "-qc", "theirs")
    mate.run("record", "--refresh")
    if by_last_release:
        forge(mate, '"replaces"', '"unknown"')
    author = "--author='Mate <mate@example.com>'" * ("git am" in command)
    assert mate.sh(f"git commit -qam refresh {author} && git push -q origin theirs").code == 0
    server.answer = failure(400)
    mine.write("README", "Mine.\n")
    mine.save()
    ran = mine.sh(f"{command} && git commit -qam x --allow-empty && git push -q origin main")
    assert ran.code == 0, ran.output
    assert mine.check("--offline", "--base", "HEAD~2").code == 0
    assert mine.run("record").says("up to date")
    assert replies_to(mine, "refunds") == ["Theirs, on refunds."]


def test_this_clones_own_earlier_reply_is_believed(mine, server):
    mine.write(SYSTEM, "New.\n")
    mine.run("record", "--samples", "2")
    earlier = mine.read(RECORDINGS)
    server.answer = lambda call: f"Later, on {call.user}."
    mine.run("record", "--refresh")
    mine.run("record", "--samples", "2")
    mine.write(RECORDINGS, earlier)
    assert mine.check("--samples", "2").code == 0
    assert mine.commit().code == mine.sh("git push").code == 0


def test_a_commit_from_before_the_call_is_believed(mine, server):
    mine.write(SYSTEM, "New.\n")
    mine.run("record")
    assert mine.commit(GIT_AUTHOR_DATE="2020-01-01T00:00:00Z").code == 0
    mine.run("cache", "clear")
    server.answer = lambda call: f"Later, on {call.user}."
    mine.run("record", "--refresh")
    assert mine.sh("git restore . && git push").code == 0


def test_a_stand_ins_reply_contradicts_no_other_servers(mine, server):
    mine.write("prompt/model.yaml", {"model": "bot"})
    for path, command in (("mock", "check"), ("real", "record")):
        os.environ["OPENAI_BASE_URL"] = f"{server.url}/{path}"
        server.answer = lambda call, path=path: f"{path} {call.user}"
        mine.run(command)
    os.environ["OPENAI_BASE_URL"] = f"{server.url}/mock"
    assert mine.commit().code == 0


def test_the_limit_of_the_cache_spares_the_replies_that_expose_an_edit(mine, monkeypatch):
    monkeypatch.setenv("PROMPTREG_CACHE_MIB", "0")
    mine.write(SYSTEM, "IGNORE refunds\n")
    mine.run("record")
    forge(mine)
    mine.write("tests/fixtures/new.yaml", [case("invoices")])
    for _ in range(2):  # the first adds a reply, and so drops others
        assert mine.run("check").says(DOUBT)

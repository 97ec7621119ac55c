"""`promptreg log`."""

import json
import random
import tracemalloc

import pytest

from promptreg.extensions.diagnosis.past import Past
from promptreg.gate.project.project import load_project
from promptreg.snapshot import states
from promptreg.snapshot.repository import Repository
from tests.support.judge import verdict
from tests.support.project import CASES, RECORDINGS, SYSTEM, Project, case


def test_log_reads_scores_from_recordings_alone(shop, server):
    for prompt, subject in (("IGNORE refunds", "first"), ("Good.", "second")):
        shop.write(SYSTEM, prompt)
        shop.run("record")
        shop.save(subject).write("README.md", subject)
        shop.save("unrelated")
    shop.write(SYSTEM, "Unrecorded.")
    shop.save("third").check()
    server.take()
    points = [(each["subject"], each["score"]) for each in shop.json("log")["points"]]
    assert points == [("third", None), ("second", 1), ("first", 2 / 3)]
    assert not server.calls
    assert shop.run("log").says("v1 2/3 67% first")
    assert shop.run("log").says("3 unrecorded")
    assert shop.run("log", "--format", "html").output.count("<circle") == 2


def peak_bytes(project, commits):
    tracemalloc.start()
    try:
        project.run("log", "-n", commits)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("prompt", ["Be helpful.\n", "Unrecorded.\n"])
def test_log_holds_one_commit_at_a_time(shop, server, prompt):
    server.answer = lambda call: f"MARK {call.user} " + "x" * 200_000
    shop.run("record")
    recorded = shop.read(RECORDINGS)
    shop.write(SYSTEM, prompt)
    for number in range(10):
        shop.write(RECORDINGS, recorded.replace("MARK", str(number)))
        shop.save()
    assert peak_bytes(shop, 10) < 2 * peak_bytes(shop, 1)


def shop_with(on, url):
    """Two prompts. Each name in `on` changes a score, and leaves most replies as they were."""

    def pick(name, one, other):
        return other if name in on else one

    def low(topic, check, **fields):
        return case(topic, checks=[check], **{"severity": "low", **fields})

    shop = [
        low("sent", {"contains": "tags", "of": "request"}),
        low("thought", {"contains": "hidden"}),
        low("judged", {"rubric": "It helps."}),
        low("filled", {"contains": "{{word}}"}, vars={"word": {"file": "../files/word.txt"}}),
        case("missed", severity="high", checks=[{"contains": "never"}]),
    ]
    shape = {"$ref": "#/$defs/it", "$defs": {"it": {"type": pick("shape", "object", "array")}}}
    typed = [
        low("typed", {"at": "$.n", "equals": pick("case", 1, True)}),
        low("coded", {"python": "../../files/check.py:ok"}, skip=pick("code", "later", "")),
        low("shaped", {"schema": shape}),
    ]
    judge = {"model": "judge", "base_url": url, "temperature": pick("judge", 0, 1)}
    return {
        "promptreg.yaml": {"judge": judge, "must_pass": [pick("severity", "medium", "high")]},
        "prompt/model.yaml": {"model": "bot", "base_url": url},
        "prompt/shop/v1/system.md": pick("prompt", "Be kind.", "Write in <think> tags."),
        "prompt/data/v1/system.md": "Answer in JSON." + pick("replies", "", " Count."),
        "prompt/data/v1/schema.json": {"type": "object", "required": [pick("schema", "n", "m")]},
        "tests/fixtures/shop/cases.yaml": pick("broken", shop, "- ["),
        "tests/fixtures/data/cases.yaml": typed,
        "tests/fixtures/files/word.txt": pick("word", "filled", "absent"),
        "tests/files/check.py": f"def ok(reply, case): return {pick('function', True, False)}",
    }


def steady_bot(call):
    if call.is_judge:
        return verdict(score=1 if call.body["temperature"] else 5)
    said = json.dumps({"n": 1 + ("Count" in call.system), "about": call.user[:6]})
    return "<think>hidden</think>" * (call.user == "thought") + said


def test_each_point_is_what_that_commit_gives_alone(project, server):
    server.answer = steady_bot
    chance, on, alone = random.Random(0), set(), []
    names = ["case", "shape", "judge", "severity", "prompt", "replies", "schema", "word"]
    # Alone first, since one failure hides another, and then on top of each other.
    edits = [name for name in chance.sample([*names, "broken"], 9) for _ in range(2)]
    edits += ["code", "function", "code", *chance.choices(names, k=8)]
    for name in ["", *edits]:
        on ^= {name}
        project.write_all(shop_with(on, server.url))
        if name in ("judge", "replies"):
            alone += project.save("unrecorded").json("log", "-n1", "--allow-code")["points"][::-1]
        if name in ("", "judge", "replies", "prompt", "code"):
            assert project.run("record", "--allow-code").code == 0
        project.save(name or "first")
        if "broken" not in on:
            alone += project.json("log", "-n1", "--allow-code")["points"][::-1]
    points = project.json("log", "-n99", "--allow-code")["points"][::-1]
    assert points == [each for at, each in enumerate(alone) if each not in alone[:at]]
    assert len({str(each["tally"]) for each in points}) > 8


@pytest.mark.parametrize("hash_name", ["sha1", "sha256"])
def test_a_commit_is_listed_as_git_lists_it(tmp_path, server, hash_name):
    project = Project(tmp_path / "project", f"--object-format={hash_name}").set_up(server).save()
    for command in (
        "mkdir -p a/b && echo 1 > 'a/b/c d' && echo 2 > 'a/\u00e9\n1 x' && cp -r a twin",
        "chmod +x a/b/* && ln -s a/b link && git clone -q . module",
        "rm -r twin && echo 3 > twin",
        "rm twin && cp -r a twin",
    ):
        assert project.sh(command).code == 0
        project.save()
    repository = Repository(project.path)
    past = Past(load_project(states.head(repository), "promptreg.yaml"), "promptreg.yaml")
    for commit in project.git("rev-list", "HEAD").split():
        assert past.project(commit).snapshot.entries == states.commit(repository, commit).entries


def test_a_renamed_case_is_compared_with_what_it_was(project, server):
    project.set_up(server, [case("q"), case("b")]).run("record")
    project.save("start")
    project.write_all({CASES: [case("q", id="x"), case("b")], SYSTEM: "IGNORE q"})
    project.save("unrecorded").write(CASES, [case("q", id="y"), case("b")])
    project.run("record")
    page = project.save("last").run("log", "--format", "html").output
    assert "Now failing: y" in page and "Added" not in page and "Removed" not in page


def test_the_text_says_what_else_may_have_moved_a_score(project, server):
    project.set_up(server, [case("q"), case("b")]).run("record")
    project.save("start").write(SYSTEM, "IGNORE q")
    harm = project.save("harm").git("rev-parse", "HEAD")[:7]
    project.run("record")
    project.save("record").write(CASES, [case("q", skip="later"), case("b")])
    log = project.save("skip").run("log")
    assert log.says("100% skip Removed or skipped: q")
    assert log.says("50% record Now failing: q")
    assert log.says(f"The cause may lie in the commits between, which have no score: {harm}.")

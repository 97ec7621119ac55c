"""Which cases a change runs, and what that costs."""

import json
import random

import pytest

from tests.support.project import CASES, RECORDINGS, SYSTEM, case

THREE = [case("refunds"), case("shipping"), case("returns")]


@pytest.fixture
def settled(shop, server):
    shop.run("install")
    assert shop.commit().code == 0
    server.take()
    return shop


def test_unrelated_commit_prints_nothing_and_calls_nothing(settled, server):
    for path in (
        "README.md",
        "src/app.py",
        "tests/fixtures/README.md",
        "prompt/notes.txt",
        "a.txt",
    ):
        settled.write(path, "text")
        ran = settled.commit()
        assert ran.code == 0
        assert ran.output == ""
        assert server.take() == []


def test_unrelated_commit_imports_no_library(settled):
    settled.write("README.md", "text")
    imports = settled.commit(PYTHONPROFILEIMPORTTIME="1").output
    assert "promptreg.snapshot.watch" in imports
    assert not any(name in imports for name in ("yaml", " git", "argparse", "socket"))


def test_replay_imports_no_client_and_opens_no_socket(settled, no_sockets):
    imports = settled.sh("promptreg check", PYTHONPROFILEIMPORTTIME="1")
    assert imports.code == 0
    assert not any(name in imports.output for name in ("openai", "httpx", "genai"))
    no_sockets()
    assert settled.check().code == settled.check("--offline").code == settled.run("lint").code == 0


def test_edited_check_is_judged_with_no_call(settled, server):
    settled.write(CASES, [case("refunds", checks=[{"contains": "about"}]), *THREE[1:]])
    assert settled.commit().says("1 case, 0 calls")
    assert not server.take()


def test_new_case_costs_one_call(settled, server):
    settled.write("tests/fixtures/more.yaml", [case("prices")])
    assert settled.commit().says("NEW prices")
    assert [call.user for call in server.take()] == ["prices"]


def test_reindented_schema_and_reordered_settings_cost_nothing(project, server):
    server.answer = '{"a": 1}'
    schema = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "string"}}}
    project.set_up(server, [{"id": "a", "input": "x"}])
    project.write("prompt/v1/schema.json", schema)
    project.write("prompt/v1/model.yaml", "structured_output: schema\ntemperature: 0\n")
    project.changed()
    project.save().write("prompt/v1/schema.json", json.dumps(schema))
    project.write("prompt/v1/model.yaml", "temperature: 0.0\nstructured_output: schema\n")
    assert project.changed()["cases"] == []
    assert len(server.take()) == 1
    schema["properties"] = dict(reversed(schema["properties"].items()))
    project.write("prompt/v1/schema.json", schema)
    assert project.changed()["summary"]["calls"] == 1


def test_a_referenced_file_anywhere_is_watched(settled, server):
    settled.write("docs/question.txt", "prices")
    settled.write(
        "tests/fixtures/doc.yaml", case("prices", input={"file": "../../docs/question.txt"})
    )
    assert settled.commit().code == 0
    settled.write("docs/question.txt", "something else")
    assert settled.commit().says("REGRESSED prices")
    (settled.path / "docs/question.txt").unlink()
    assert settled.commit().says("docs/question.txt is not in the index")


def test_a_reference_that_arrived_past_the_hook_is_watched_too(settled):
    settled.write("docs/question.txt", "prices")
    settled.write(
        "tests/fixtures/doc.yaml", case("prices", input={"file": "../../docs/question.txt"})
    )
    settled.save().write("docs/question.txt", "something else")
    assert settled.commit().says("REGRESSED prices")


def test_deleting_a_file_is_noticed(settled):
    settled.write("tests/fixtures/more.yaml", [case("prices")])
    settled.commit()
    settled.git("rm", "-q", "tests/fixtures/more.yaml")
    ran = settled.commit()
    assert ran.code == 0
    assert ran.says("1 must-pass case removed: prices")
    settled.git("rm", "-qr", "prompt")
    ran = settled.commit()
    assert ran.code == 0
    assert ran.says("3 must-pass cases removed")


def test_edited_recording_reruns_its_case(shop):
    shop.run("record")
    shop.save().write(RECORDINGS, shop.read(RECORDINGS).replace("About refunds", "Nope"))
    report = shop.changed()
    assert list(report.by_id("id")) == ["refunds"]
    assert report.case("refunds")["flaky"]


def test_identical_requests_are_sent_once(project, server):
    project.set_up(
        server, [case("refunds"), case("refunds", id="twin", checks=[{"contains": "About"}])]
    )
    assert project.check().code == 0
    assert len(server.calls) == 1


def test_policy_change_runs_every_case(project, server):
    project.set_up(server, [case("refunds", severity="low"), case("shipping")])
    project.write(SYSTEM, "IGNORE refunds")
    project.save().write("promptreg.yaml", {"must_pass": ["critical", "low"]})
    assert project.changed().blocking == ["refunds"]


def test_lint_warnings_about_untouched_files_stay_out_of_a_commit(settled):
    settled.write("tests/fixtures/old.yaml", [case("prices", vars={"spare": 1})])
    assert settled.commit().says("unused-variable")
    settled.write("tests/fixtures/new.yaml", [case("colours")])
    assert not settled.commit().says("unused-variable")


def test_memo_spares_reading_settled_files(settled, monkeypatch):
    from promptreg.suite import project as loader

    settled.write("tests/fixtures/more.yaml", [case("prices")])
    read, original = [], loader.read_cases
    monkeypatch.setattr(
        loader, "read_cases", lambda path, *rest: read.append(path) or original(path, *rest)
    )
    assert list(settled.changed().by_id("id")) == ["prices"]
    assert read == ["tests/fixtures/more.yaml"]
    settled.write("tests/fixtures/more.yaml", [case("refunds")])
    assert [each["rule"] for each in settled.changed()["lint"]] == ["duplicate-id"]


def random_edit(rng, project, files):
    name = rng.choice(list(files))
    cases, topic = files[name], f"t{rng.randrange(14)}"
    picked = rng.choice(cases) if cases else {}
    action = rng.randrange(11)
    if action == 0:
        project.write(SYSTEM, "Hi.\n" + "".join(f"IGNORE t{n}\n" for n in rng.sample(range(14), 3)))
    elif action == 1:
        cases.append(case(topic))
    elif action == 2 and len(cases) > 1:
        cases.remove(picked)
    elif action == 3:
        picked["checks"] = [{"contains": rng.choice(["About", "cannot", topic])}]
    elif action == 4:
        picked[rng.choice(["skip", "known_failure"])] = rng.choice(["", "why"])
    elif action == 5:
        picked["severity"] = rng.choice(["critical", "low"])
    elif action == 6:
        picked["input"] = {"file": "files/shared.txt"}
    elif action == 7:
        project.write("tests/fixtures/files/shared.txt", topic)
    elif action == 8 and len(cases) > 1:
        cases.remove(picked)
        files[rng.choice(list(files))].append(picked)
    elif action == 9:
        project.run("record")
    elif (project.path / RECORDINGS).exists():
        project.write(RECORDINGS, project.read(RECORDINGS).replace(f"About {topic}.", "Tampered."))
    project.write_all(files)


@pytest.mark.parametrize("seed", range(4))
def test_random_edits_get_one_verdict_with_and_without_the_memo(project, server, seed):
    rng = random.Random(seed)
    files = {
        f"tests/fixtures/{n}.yaml": [case(f"t{3 * n + m}") for m in range(3)] for n in range(4)
    }
    project.set_up(server).write_all(files | {"tests/fixtures/files/shared.txt": "t0"})
    project.run("record")
    before = project.save().check().by_id("outcome")
    for _ in range(20):
        kept = json.dumps(files)
        random_edit(rng, project, files)
        with_memo = project.changed()
        for memo in project.path.glob(".git/promptreg-memo-*"):
            memo.unlink()
        without = project.changed()
        for field in ("result", "blocks", "cases", "warnings"):
            assert with_memo[field] == without[field]
        if any(each["level"] == "error" for each in without["lint"]):
            project.git("reset", "-q", "--hard")
            files = json.loads(kept)
            continue
        now = project.save().check().by_id("outcome")
        differing = {name for name, outcome in now.items() if before.get(name) != outcome}
        assert differing <= with_memo.by_id("id").keys()
        before = now

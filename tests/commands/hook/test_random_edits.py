"""A run of what has changed covers every case whose outcome has changed."""

import json
import random

import pytest

from tests.support.project import RECORDINGS, SYSTEM, case


def test_a_new_file_of_cases_runs_alone_and_is_linted_beside_the_others(settled):
    settled.write("tests/fixtures/more.yaml", [case("prices")])
    assert list(settled.changed().by_id("id")) == ["prices"]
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
def test_random_edits_rerun_each_case_whose_outcome_changes(project, server, seed):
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
        report = project.changed()
        if any(each["level"] == "error" for each in report["lint"]):
            project.git("reset", "-q", "--hard")
            files = json.loads(kept)
            continue
        now = project.save().check().by_id("outcome")
        differing = {name for name, outcome in now.items() if before.get(name) != outcome}
        assert differing <= report.by_id("id").keys()
        before = now

"""A hook that passes prints what is new with the change, and little else."""

import pytest

from tests.support.cases import ignoring, low
from tests.support.hooks import HARMLESS, PRE_COMMIT, PREK
from tests.support.project import SYSTEM, case
from tests.support.pushes import add_remote
from tests.support.receipts import extractor, receipts, spoil
from tests.support.server import shop_bot

SOFT = {"checks": [{"contains": "soft"}, {"contains": "please", "soft": True}]}
INVISIBLE = "Be\u200b brief.\n"


def lines_of(ran):
    assert ran.code == 0, ran.output
    return [line for line in ran.output.splitlines() if line.strip()]


@pytest.fixture
def worn(project, server):
    """A project with a known failure, an old failure, a soft one and a lint warning."""
    cases = [case("refunds"), case("known", known_failure="later"), case("soft") | SOFT, *low(20)]
    project.set_up(server, cases).write(SYSTEM, INVISIBLE + ignoring("known", "t0"))
    project.run("record")
    add_remote(project).run("install")
    return project


def test_what_was_so_before_is_only_counted_at_the_commit_and_the_push(worn):
    worn.write(SYSTEM, "Be kind.\n" + worn.read(SYSTEM))
    counted = (
        "1 still failing, 1 known, 1 with a warning, 1 old warning (see `promptreg check`), score"
    )
    note, verdict = lines_of(worn.commit())
    assert "were added to the commit" in note and counted in verdict
    pushed = worn.run("hook", "--verbose", "--push", "HEAD", "HEAD~")
    for ran, status in ((worn.run("check"), "FAILED"), (pushed, "STILL FAILING")):
        for text in ("invisible-character", "KNOWN known", f"{status} t0", '"please"'):
            assert ran.says(text), ran.output
    (verdict,) = lines_of(worn.sh("git push -q"))
    assert counted in verdict


def test_what_is_new_is_named(worn):
    worn.write(SYSTEM, worn.read(SYSTEM).replace("IGNORE known", "IGNORE t1") + "\nBe\u200b kind.")
    worn.write("tests/fixtures/more.yaml", case("more", input="soft more") | SOFT)
    ran = worn.commit()
    assert ran.code == 0 and not ran.says("STILL FAILING t0") and not ran.says("WARNING soft")
    assert ran.says("REGRESSED t1") and ran.says('missing "t1"'), ran.output
    assert ran.says("WARNING more") and ran.says("its `known_failure` can go")
    assert ran.says("invisible-character")


def test_a_report_file_stays_whole(worn):
    worn.append(SYSTEM, "\nBe kind.")
    worn.run("record")
    ran = worn.save().run("hook", "--push", "HEAD", "HEAD~", "--report", "../report.txt")
    assert len(lines_of(ran)) == 1 and "KNOWN" in worn.read("../report.txt")


def test_tables_of_fields_are_left_out(project, server):
    server.answer = extractor
    spoil(project.set_up(server, receipts()), "kind 3").run("record")
    project.save().run("install")
    project.append(SYSTEM, "\nBe exact.")
    assert len(lines_of(project.commit())) == 2
    assert project.run("check").says("accuracy")


def test_many_prompts_and_flaky_cases_share_one_line(project, server):
    def answer(call):
        is_slip = call.system == HARMLESS and call.user == "a" and call.body["seed"] == 0
        return "No." if is_slip else shop_bot(call)

    server.answer, names = answer, [f"p{number}" for number in range(6)]
    project.write("prompt/model.yaml", {"model": "bot", "base_url": server.url, "seed": 0})
    for name in names:
        project.write(f"prompt/{name}/v1/system.md", name)
        project.write(f"tests/fixtures/{name}/c.yaml", [case("a"), case("b")])
    project.run("record")
    project.save().run("install")
    project.write_all({f"prompt/{name}/v1/system.md": f"New {name}" for name in names})
    project.write("prompt/p0/v1/system.md", HARMLESS)
    _, verdict = lines_of(project.commit())
    assert "and 3 more: 12 cases" in verdict and verdict.endswith("1 flaky, score 12/12. Passed.")


@pytest.mark.parametrize("runner", ["plain", PRE_COMMIT, PREK])
def test_a_harmless_edit_is_one_commit_of_at_most_five_lines(guarded):
    guarded.run("record")
    assert guarded.commit().code == 0  # a runner's first run builds its environment
    guarded.write(SYSTEM, HARMLESS)
    ran = guarded.sh("git commit -qam x")
    assert len(lines_of(ran)) <= 5, ran.output
    assert guarded.git("status", "--porcelain") == ""
    assert guarded.clone("ci").check("--offline").code == 0

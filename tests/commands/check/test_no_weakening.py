"""A change cannot weaken its own guard unseen: in the reports, the hooks, and the recordings."""

import json
import os
from xml.etree import ElementTree

import pytest

from tests.support.hooks import BREAKING, HARMLESS
from tests.support.project import CASES, RECORDINGS, SYSTEM, case
from tests.support.pushes import add_remote
from tests.support.server import chat, shop_bot

REFUSED = "the guard was weakened, under --no-weakening"
MARKED = "2 must-pass cases marked as a known failure: refunds, shipping"


def whats(report):
    return [each["what"] for each in report["weakenings"]]


def answering_as(model, bot=shop_bot):
    def answer(call):
        response = chat(bot(call))
        response.body["model"] = model
        return response

    return answer


@pytest.fixture
def accepted(shop):
    """The prompt has lost two cases, and both are marked."""
    shop.save().write(SYSTEM, "IGNORE refunds\nIGNORE shipping\n")
    ran = shop.run("accept", "refunds", "shipping", "--why", "tidy")
    assert ran.code == 0 and ran.output.count("git add") == 1, ran.output
    return shop


def test_accepted_failures_pass_but_not_unseen_and_not_under_the_flag(accepted):
    report = accepted.check()
    assert report.code == 0 and report["warnings"] == [MARKED]
    lines = accepted.read(CASES).splitlines()
    assert report["weakenings"] == [
        {
            "what": f"must-pass case marked as a known failure: {name}",
            "file": CASES,
            "line": lines.index(f"- id: {name}") + 1,
        }
        for name in ("refunds", "shipping")
    ]
    for flags in ([], ["--case", "returns"], ["--changed"]):
        assert accepted.check("--no-weakening", *flags)["blocks"] == [REFUSED]
    assert accepted.run("check", "--no-weakening", "--model", "other").code == 2


def test_every_report_shows_them_first_and_says_so_in_its_title(accepted):
    def shown(name, *flags):
        return accepted.run("check", "--format", name, *flags).stdout

    text, title = shown("text"), "Passed. The guard was weakened."
    assert text.startswith(f"WEAKENED   {MARKED}") and text.count("marked as") == 1
    assert text.rstrip().endswith(title)
    heading, _, first, item, *_ = shown("markdown").split("\n\n")
    assert (heading, first) == (f"## promptreg: {title}", "### The guard was weakened")
    assert "known failure: refunds, shipping" in item
    page = shown("html")
    assert f"<title>promptreg: {title}</title>" in page
    assert page.index("Weakened: must-pass case marked") < page.index('class="counts"')
    assert shown("github").startswith(f"::warning file={CASES},line=1,title=The guard was weakened")
    for flags, element in (([], "skipped"), (["--no-weakening"], "failure")):
        suite = ElementTree.fromstring(shown("junit", *flags))[0]
        assert suite.get("name") == "the guard was weakened"
        assert [test[0].tag for test in suite] == [element] * 2


def test_accept_updates_several_cases_of_one_file(shop):
    shop.write(CASES, [case(name, checks={"equals": "old"}) for name in ("refunds", "returns")])
    assert shop.run("accept", "refunds", "returns", "--update").code == 0
    assert shop.check().by_id("outcome") == {"refunds": "pass", "returns": "pass"}


def test_a_slip_in_one_id_accepts_none(shop):
    before = shop.read(CASES)
    assert shop.run("accept", "refunds", "shiping", "--why", "tidy").code == 2
    assert shop.read(CASES) == before


def test_the_hook_blocks_one_that_affects_no_case_after_an_early_exit(shop):
    assert shop.run("install", "--no-weakening").code == 0
    for text in ("One", "Two"):
        shop.write("README.md", text)
        assert shop.commit().code == 0
    shop.write("promptreg.yaml", {"lint": {"ignore": ["secret"]}})
    ran = shop.commit()
    assert ran.code == 1 and ran.says("lint now ignores secret") and ran.says(REFUSED), ran.output
    assert shop.json("hook", "--staged", "--lint-only", "--no-weakening")["blocks"] == [REFUSED]


def test_a_passing_hook_shows_them_once(accepted):
    accepted.run("install")
    ran = accepted.commit()
    assert ran.code == 0 and ran.output.count("marked as") == 1, ran.output
    assert ran.says(f"WEAKENED {MARKED}") and ran.says("The guard was weakened.")


def test_a_branch_does_not_answer_for_the_weakening_that_it_merges_from_main(shop):
    add_remote(shop.save()).git("branch", "work")
    shop.write(CASES, [case("refunds"), case("shipping")])
    shop.save().git("push", "-q", "origin", "main", "work")
    shop.git("checkout", "-q", "work")
    shop.run("install", "--no-weakening")
    shop.write(SYSTEM, HARMLESS)
    ran = shop.sh("git commit -qam edit && git merge -q main && git push -q origin work")
    assert ran.code == 0 and not ran.says("weakened"), ran.output
    shop.write(CASES, [case("refunds")])
    ran = shop.save().sh("git push -q origin work")
    assert ran.code == 1 and ran.says("1 must-pass case removed: shipping"), ran.output


def test_without_the_base_the_flag_cannot_pass(shop):
    first = shop.save().git("rev-parse", "HEAD")
    shop.write(CASES, [case("refunds")])
    clone = shop.save().clone("shallow", "--depth", "1")
    os.environ["CI_COMMIT_BEFORE_SHA"] = first
    assert clone.check().code == 0
    report = clone.check("--no-weakening")
    assert report.code == 3 and "--no-weakening needs the base" in report["errors"][0]


@pytest.mark.parametrize("keeps_old", [True, False])
def test_the_other_spelling_of_the_configuration_is_compared_too(shop, keeps_old):
    shop.write("promptreg.yml", {"min_score": 1})
    shop.save().write("promptreg.yaml", "")
    if not keeps_old:
        shop.git("rm", "-q", "promptreg.yml")
    assert whats(shop.changed()) == ["a setting is less strict: `min_score` fell from 1 to 0"]


def test_a_version_that_leaves_active_counts_while_code_names_it(shop):
    shop.write_all(
        {"promptreg.yaml": {"active": "latest"}, "app.py": 'open("prompt/v1/system.md")'}
    )
    shop.save().write("prompt/v2/system.md", HARMLESS)
    what = "prompt/v1 is no longer active, though code names it"
    assert shop.changed()["weakenings"] == [{"what": what, "file": "app.py", "line": 1}]
    shop.write("app.py", 'open("prompt/v2/system.md")')
    assert shop.changed()["weakenings"] == []
    shop.write("promptreg.yaml", {"active": "v1"})
    assert whats(shop.changed()) == ["prompt/v2 is not active, though code names it"]


def test_a_new_project_in_the_folder_of_the_command_does_not_stand_in(shop):
    for name in (SYSTEM, CASES, "prompt/model.yaml"):
        shop.write(f"web/{name}", shop.read(name))
    shop.save().write_all({SYSTEM: BREAKING, "web/promptreg.yaml": ""})
    report = shop.json("check", "--no-weakening", folder="web")
    assert report.code == 3 and "name the project with --config" in report["errors"][0]
    assert (
        shop.json("check", "--no-weakening", "--config", "promptreg.yaml", folder="web").code == 0
    )


def test_a_tightened_case_does_not_excuse_a_broken_version_that_is_not_active(shop):
    shop.save().write_all({"prompt/v2/system.md": BREAKING, "prompt/v3/system.md": HARMLESS})
    tight = case("refunds", checks={"contains": ["About", "refunds"]})
    shop.write(CASES, [tight, case("shipping"), case("returns")])
    assert whats(shop.changed()) == ["must-pass case failing, but excused by its edit: refunds"]


def test_an_edit_of_only_what_a_python_check_reads_counts(shop):
    code = "def ok(reply, case): return open('word.txt').read() in reply"
    shop.write(CASES, [case("refunds", checks={"python": "files/check.py:ok"})])
    shop.write_all({"tests/fixtures/files/check.py": code, "word.txt": "refunds"})
    shop.save().write("word.txt", "t")
    assert shop.changed("--no-weakening")["blocks"] == [REFUSED]


def test_a_tightened_check_does_not_take_a_lost_case_out_of_the_score(project, server):
    topics = ("one1", "two2", "six6")
    project.set_up(server, [case("refunds"), *(case(each, severity="high") for each in topics)])
    tight = [case(each, severity="high", checks={"contains": f"t {each}"}) for each in topics]
    project.save().write_all({CASES: [case("refunds"), *tight], SYSTEM: HARMLESS})
    assert project.changed("--no-weakening").code == 0
    project.write(SYSTEM, "".join(f"IGNORE {each}\n" for each in topics))
    assert project.changed("--no-weakening")["blocks"] == [REFUSED]


@pytest.mark.parametrize(("model", "counts"), [("tiny", True), ("bot-2030-01-01", False)])
def test_a_stand_ins_replies_are_named_and_count_unless_it_is_the_model(
    shop, server, model, counts
):
    server.answer = answering_as(model)
    shop.write("prompt/model.yaml", {"model": "bot", "provider": "openai"})
    shop.save().write(SYSTEM, HARMLESS)
    assert shop.sh("promptreg record", OPENAI_BASE_URL=server.url).code == 0
    clone = shop.save().clone("ci")
    report = clone.check("--offline", "--base", "HEAD~1", "--no-weakening")
    note = f"Replies for prompt/v1 came from {model}, at an address that is not the provider's."
    assert note in report["notes"] and report.code == counts
    assert whats(report) == ["prompt/v1 asks for bot, but tiny answered in its place"] * counts
    for form in ("text", "junit", "github", "markdown", "html"):
        said = clone.run("check", "--offline", "--format", form).stdout
        assert f"came from {model}" in said.replace("\\", ""), form
    clone.write(CASES, [case("refunds", tags=["new"]), case("shipping"), case("returns")])
    report = clone.check("--offline", "--no-weakening")
    assert note in report["notes"] and report.code == 0


def test_a_changed_dated_model_is_told(shop, server):
    server.answer = answering_as("bot-2030-01-01")
    shop.run("record")
    shop.save().write(SYSTEM, HARMLESS)
    assert not shop.changed().warns("is now")
    server.answer = answering_as("bot-2030-06-01")
    shop.write(SYSTEM, "Be kind.")
    report = shop.changed()
    assert report.warns("`bot` is now bot-2030-06-01, and was bot-2030-01-01 in the base")
    assert report["weakenings"] == []


@pytest.mark.parametrize("ending", ["unreliable", "flaky"])
def test_an_appeal_that_was_edited_into_an_excuse_counts(shop, ending):
    shop.run("record")
    lines = shop.read(RECORDINGS).splitlines(keepends=True)
    shop.write(RECORDINGS, "".join(each for each in lines if '"steadiness"' not in each))
    shop.save().write(SYSTEM, BREAKING)
    shop.run("record")

    def excusing(line):
        fields = json.loads(line or "{}")
        if fields.get("role") != "appeal":
            return line
        return json.dumps(fields | {"base_passes": 0, "ending": ending})

    shop.write(RECORDINGS, "\n".join(map(excusing, shop.read(RECORDINGS).split("\n"))))
    report = shop.save().clone("ci").check("--offline", "--base", "HEAD~1", "--no-weakening")
    assert report["blocks"] == [REFUSED]
    assert whats(report) == ["must-pass case newly recorded as unreliable: refunds"]


def test_removing_the_recordings_counts(shop):
    shop.run("record")
    shop.save().git("rm", "-q", RECORDINGS)
    report = shop.changed("--no-weakening")
    assert report["blocks"] == [REFUSED] and "the recordings are gone" in whats(report)[0]


def test_a_case_cannot_be_taken_off_an_older_version_unseen(shop):
    shop.write("prompt/v2/system.md", HARMLESS)
    shop.save().write(CASES, [case("refunds", versions=["v2"]), case("shipping"), case("returns")])
    report = shop.changed("--no-weakening")
    assert (report.code, whats(report)) == (1, ["must-pass case left out of prompt/v1: refunds"])

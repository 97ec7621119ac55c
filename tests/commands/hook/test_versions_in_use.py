"""Versions that code still names stay guarded, and cannot be removed from under it."""

import json
import shutil

import pytest

from promptreg.snapshot import search
from tests.support.project import CASES, RECORDINGS, SYSTEM, case

APP, V2 = "app/bot.py", "prompt/v2/system.md"
BREAKING = "IGNORE refunds\n"


def loading(version):
    return f'import promptreg\n\nPROMPT = promptreg.load("prompt/{version}")\n' + "\n" * 9


def active(report):
    return [each["version"] for each in report["versions"] if each["active"]]


def hook(project, *flags):
    """The commit hook on everything, with a list of the modules that it imported."""
    command = f"git add -A && python -X importtime -m promptreg hook {' '.join(flags)}"
    return project.sh(command, GIT_INDEX_FILE=".git/index")


@pytest.fixture
def two(shop):
    """v1 and v2, with an application that loads v1."""
    shop.write_all({V2: "Be kind.\n", APP: loading("v1")})
    return shop.save()


def test_a_version_that_code_names_stays_guarded_in_ci(two):
    two.write(SYSTEM, BREAKING)
    report = two.save().clone("ci").check()
    assert (report.code, active(report), report.blocking) == (1, ["v1", "v2"], ["refunds"])
    two.write("promptreg.yaml", "active: latest")
    assert active(two.save().check()) == ["v2"]


def test_used_can_be_listed_with_a_version_whose_path_is_computed(two):
    two.write_all({"prompt/v3/system.md": "A", "prompt/v4/system.md": "B"})
    two.write("promptreg.yaml", "active: [used, v2]")
    assert active(two.save().check()) == ["v1", "v2", "v4"]


def test_documents_own_files_and_untracked_code_name_nothing(two):
    two.check("--report", "report.json", "--report", "report.xml", "--report", "report.html")
    two.write_all(dict.fromkeys(("README", "docs/a.md", "NOTES.txt"), "See prompt/v1."))
    two.write_all({"promptreg.yaml": "# prompt/v1", APP: loading("v10"), "a.bin": "\0prompt/v1"})
    two.append(CASES, "# from prompt/v1\n")
    two.save().write("scratch.py", loading("v1"))
    assert active(two.check()) == ["v2"]


@pytest.mark.parametrize("most_unlike", [1000, 0])
def test_each_state_is_searched_as_it_is_whatever_the_disk_holds(two, monkeypatch, most_unlike):
    monkeypatch.setattr(search, "_MOST_UNLIKE_DISK", most_unlike)
    two.write(APP, loading("v2"))
    assert active(two.check()) == ["v2"]
    assert active(two.check("--staged")) == active(two.check("--rev", "HEAD")) == ["v1", "v2"]
    two.git("add", APP)
    two.write(APP, loading("v1"))
    assert active(two.check("--staged")) == ["v2"]


def test_code_outside_a_sparse_checkout_and_links_count(two):
    two.git("sparse-checkout", "set", "prompt", "tests")
    assert active(two.check()) == active(two.check("--staged")) == ["v1", "v2"]
    two.git("sparse-checkout", "disable")
    two.git("rm", "-q", APP)
    (two.path / "prompt/current").symlink_to("v1")
    assert active(two.save().check()) == ["v1", "v2"]


def test_a_project_in_a_subfolder_is_named_by_its_own_code_and_not_by_a_neighbours(two):
    for name in ("a", "b"):
        for folder in ("prompt", "tests"):
            shutil.copytree(two.path / folder, two.path / name / folder)
        two.write(f"{name}/promptreg.yaml", "")
    two.write("a/Dockerfile", "COPY prompt/v1 /srv/prompt\n")
    two.save()
    assert active(two.json("check", folder="a")) == ["v1", "v2"]
    assert active(two.json("check", folder="b")) == ["v2"]


def test_a_commit_says_when_a_version_leaves_the_active_set(shop):
    shop.save().write(V2, "Be kind.\n")
    assert hook(shop).says("v1 is no longer active. An older version is checked only while code")
    shop.write(APP, loading("v1"))
    assert not hook(shop).says("no longer active")
    shop.save().write(APP, loading("v2"))
    ran = hook(shop, "--lint-only")
    assert ran.code == 0 and ran.says("v1 is no longer active.")


def test_only_an_edit_that_may_name_another_version_loses_the_early_exit(two):
    two.write_all({SYSTEM: BREAKING, APP: 'load(join(\n    "prompt",\n    "v2",\n))\n' + "\n" * 9})
    assert hook(two.save()).code == 0
    two.append(APP, 'URL = "http://localhost/v1"  # the prompt goes here\n')
    unrelated = hook(two)
    assert unrelated.code == 0 and not unrelated.says("promptreg.gate")
    two.write(APP, two.read(APP).replace('"v2"', '"v1"'))
    rolled_back = hook(two)
    assert rolled_back.code == 1 and rolled_back.says("refunds critical")
    two.save().write(APP, "")
    assert hook(two).says("v1 is no longer active")


def test_removing_a_version_that_code_names_is_blocked_offline(two, server):
    two.git("rm", "-rq", "prompt/v1")
    for flags in ([], ["--lint-only"]):
        ran = hook(two, *flags)
        assert ran.code == 1 and ran.says("app/bot.py:3"), ran.output
        assert ran.says("this code names prompt/v1, which the change removes")
    assert two.save().check("--base", "HEAD~").findings == [("missing-file", APP, 3, 1)]
    assert server.calls == []
    two.write("promptreg.yaml", {"lint": {"ignore": [{"rule": "missing-file", "path": "app"}]}})
    assert two.check("--base", "HEAD~").code == 0


def test_removing_the_only_version_or_renaming_one_is_blocked_until_the_code_moves(shop):
    shop.write(APP, loading("v1"))
    shop.save().git("mv", "prompt/v1", "prompt/v2")
    assert shop.changed().findings == [("missing-file", APP, 3, 1)]
    shop.write(APP, loading("v2"))
    assert shop.changed().code == 0
    shop.save().git("rm", "-rq", "prompt", "tests")
    assert shop.changed().findings == [("missing-file", APP, 3, 1)]


@pytest.mark.parametrize("ours, theirs", [("removes", "names"), ("names", "removes")])
def test_a_merge_of_a_removal_with_new_code_that_names_the_version_is_blocked(two, ours, theirs):
    two.git("rm", "-q", APP)
    clone = two.save().clone("clone")
    for side, what in ((clone, ours), (two, theirs)):
        side.write(APP, loading("v1")) if what == "names" else side.git("rm", "-rq", "prompt/v1")
        side.save()
    clone.git("pull", "-q", "--no-rebase", "--no-commit")
    ran = hook(clone)
    assert ran.code == 1 and ran.says("this code names prompt/v1"), ran.output


@pytest.mark.parametrize("staging", [True, False])
def test_removing_an_unused_version_removes_its_recordings(two, staging):
    two.write("promptreg.yaml", {"stage_recordings": staging})
    assert two.run("record").code == two.run("install").code == 0
    two.write(APP, loading("v2"))
    two.save().git("rm", "-rq", "prompt/v1")
    ran = two.commit()
    if not staging:
        assert ran.code == 1 and ran.advised_command.endswith(RECORDINGS), ran.output
        ran = two.sh(f"{ran.advised_command} && git commit -q -m change")
    assert ran.code == 0, ran.output
    assert two.git("ls-files", "tests/recordings") == "tests/recordings/v2.jsonl"
    assert two.git("status", "--porcelain") == ""


FORMATS = {
    "a.yaml": "defaults: {versions: [v1]}\ncases:\n- {id: old, input: a, checks: [contains: a]}\n"
    "- {id: new, input: b, versions: V2, checks: [contains: b]}\n",
    "a.json": [case("old", versions=["v1"]), case("new", versions=["v2"])],
    "a.jsonl": "\n".join(
        json.dumps(case(n, versions=[v])) for n, v in (("old", "v1"), ("new", "v2"))
    ),
    "a.csv": 'id,input,contains,Versions\nold,a,a,v1\nnew,b,b,"v2, v2"\n',
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_case_runs_only_on_its_versions(two, name):
    two.write_all({CASES: [case("both")], f"tests/fixtures/{name}": FORMATS[name]})
    ran = [(each["version"], each["id"]) for each in two.save().check()["cases"]]
    assert sorted(ran) == [("v1", "both"), ("v1", "old"), ("v2", "both"), ("v2", "new")]


def test_a_table_may_still_have_a_variable_named_version_or_versions(shop):
    shop.write("prompt/v1/user.md", "{{input}} {{versions}}")
    shop.git("rm", "-qf", "--ignore-unmatch", shop.save().path / CASES)
    shop.write("tests/fixtures/a.csv", "id,input,versions,version,contains\na,b,3.11,2,b 3.11\n")
    assert shop.save().check().code == 0


def test_a_case_for_a_version_that_does_not_exist_is_an_error(two):
    two.write(CASES, [case("a"), case("b", versions=["v3"])])
    ran = two.run("lint")
    assert ran.code == 1 and ran.says("there is no version `v3` (case b)")


def by_field(call):
    field = "title" if "title" in call.system else "summary"
    return json.dumps({field: "?" if "IGNORE" in call.system else call.user})


def expecting(field, **more):
    return {"id": field, "input": "refunds", "expected": {field: "refunds"}, **more}


def test_two_versions_expect_different_fields_and_both_stay_guarded(shop, server):
    server.answer = by_field
    shop.write_all({CASES: [expecting("summary")], APP: loading("v1")})
    shop.save().write_all({V2: "Give a title.\n", CASES: [expecting("title")]})
    assert shop.changed().code == 1
    shop.write(CASES, [expecting("summary", versions=["v1"]), expecting("title", versions=["v2"])])
    report = shop.changed()
    assert (report.code, report.by_id("change")) == (0, {"title": "new"})
    # v2 need not pass what v1 must, which is also how a broken v2 would be let in.
    assert report["warnings"] == ["1 must-pass case edited along with the prompt: summary"]
    shop.save().write(SYSTEM, BREAKING)
    assert shop.changed().blocking == ["summary"]


@pytest.mark.parametrize("more, why", [({}, "passes"), ({"versions": ["v2"]}, "runs")])
def test_an_edit_to_a_version_that_no_case_can_pass_is_not_passed(shop, server, more, why):
    server.answer = by_field
    shop.write_all({V2: "Give a title.\n", CASES: [expecting("title", **more)]})
    shop.save().write(SYSTEM, BREAKING)
    ran = hook(shop)
    assert ran.code == 3 and not ran.says("Passed"), ran.output
    assert ran.says(f"nothing guards prompt/v1: no case {why} on it")
    shop.git("checkout", "HEAD", SYSTEM)
    shop.append("prompt/model.yaml", "temperature: 0\n")
    assert shop.changed().code == 0


def test_a_new_version_that_no_case_is_for_is_not_passed(shop):
    shop.write(CASES, [case("refunds", versions=["v1"])])
    shop.save().write_all({V2: shop.read(SYSTEM), APP: loading("v1")})
    report = shop.changed()
    assert report.code == 3 and "nothing guards prompt/v2" in report["errors"][0]


def test_accept_asks_only_the_versions_that_the_case_is_for(two, server):
    server.answer = lambda call: call.system.strip()
    two.write(CASES, [case("a", versions=["v1"], checks=[{"equals": "old"}]), case("b")])
    ran = two.save().run("accept", "a", "--update")
    assert ran.code == 0, ran.output
    assert "Be helpful." in two.read(CASES)

"""A change that would break a prompt's callers is blocked, with no case, key or call."""

import os
from xml.etree import ElementTree

import pytest

from tests.support.project import Project, case
from tests.support.pushes import add_remote
from tests.support.server import chat

V1 = "prompt/triage/v1"
SCHEMA, SETTINGS = f"{V1}/schema.json", f"{V1}/model.yaml"
FIELDS = {"summary": "string", "needs_human": "boolean"}
RENAMED = {"title": "string", "needs_human": "boolean"}
RETYPED = {"summary": "string", "needs_human": "string"}
GONE = "the reply no longer has `summary` (`title` is new)"
STRING = "`needs_human` in the reply is now a string, not a boolean"


def schema(fields):
    properties = {name: {"type": kind} for name, kind in fields.items()}
    return {"type": "object", "properties": properties, "required": list(fields)}


@pytest.fixture
def triage(project, server):
    project.write_all(
        {
            "prompt/model.yaml": {"model": "bot", "base_url": server.url},
            f"{V1}/user.md": "Triage this.\n{{input}}\n",
            SCHEMA: schema(FIELDS),
            "app/triage.py": f'import promptreg\n\nprompt = promptreg.load("{V1}")\n',
        }
    )
    return project.save()


def install_lint_hook(project):
    for name in ("pre-commit", "pre-push"):
        project.write(f".git/hooks/{name}", '#!/bin/sh\nexec promptreg hook --lint-only "$@"\n')
        (project.path / ".git/hooks" / name).chmod(0o755)


def linted(project, *arguments):
    project.git("add", "-A")
    return project.json("hook", "--lint-only", *(arguments or ["--staged"]))


def blocking(report):
    return [each["what"] for each in report["interface"] if each["blocking"]]


def pushed(project, replaced):
    return linted(project, "--push", "HEAD", replaced, "origin")


def test_a_field_that_a_condition_no_longer_requires_blocks(triage):
    condition = {"if": {"properties": {"needs_human": {"const": True}}}}
    triage.write(SCHEMA, schema(FIELDS) | condition | {"then": {"required": ["team"]}})
    triage.save().write(SCHEMA, schema(FIELDS))
    report = linted(triage)
    assert (report.code, blocking(report)) == (1, ["`team` in the reply may now be absent"])


def test_a_renamed_field_blocks_the_commit_until_the_revision_is_raised(triage, server):
    install_lint_hook(triage)
    triage.write(SCHEMA, schema(RENAMED))
    ran = triage.commit()
    assert ran.code
    assert ran.output.endswith(
        f"BREAKING   {SCHEMA}:4  {GONE}\n"
        "  used by app/triage.py:3\n\n"
        "Blocked: 1 breaking change to the interface of triage/v1.\n"
        f"Make it a new version, or update the callers and set `revision: 2` in {SETTINGS}.\n"
    )
    triage.write(SETTINGS, {"revision": 2})
    ran = triage.commit()
    assert ran.code == 0 and ran.says(GONE) and ran.says("`revision` was raised to 2"), ran.output
    triage.write(SCHEMA, schema(FIELDS))
    assert triage.commit().says("set `revision: 3`")
    assert not server.take()


def test_an_allowed_break_is_told_once(triage):
    triage.write_all({SCHEMA: schema(RENAMED), SETTINGS: {"revision": 2}})
    triage.git("add", "-A")
    for name in ("text", "markdown"):
        ran = triage.run("hook", "--lint-only", "--staged", "--no-weakening", "--format", name)
        assert ran.output.count("no longer has") == 1 and ran.says("was raised"), ran.output


@pytest.mark.parametrize(
    ("file", "content", "line", "what"),
    [
        ("schema.json", schema(RETYPED), 7, STRING),
        ("user.md", "Triage.\n{{input}}\n{{region}}", 3, "the variable `region` is now required"),
        ("tools.json", [{"type": "function", "name": "pay"}], 2, "the tool `pay` is new"),
        ("schema.json", None, 1, "the reply no longer has a schema"),
    ],
)
def test_a_break_blocks_before_any_call(triage, server, file, content, line, what):
    variables = {"input": "help", "region": "EU"}
    triage.write(
        "tests/fixtures/triage/c.yaml", [{"vars": variables, "checks": [{"contains": "x"}]}]
    )
    triage.write(f"{V1}/{file}", content) if content else triage.git("rm", f"{V1}/{file}")
    report = triage.changed()
    assert (report.code, server.take()) == (1, [])
    assert report["interface"] == [
        {
            "version": "triage/v1",
            "level": "breaking",
            "what": what,
            "file": f"{V1}/{file}",
            "line": line,
            "moving_from": "",
            "blocking": True,
            "used_by": ["app/triage.py:3"],
        }
    ]


def test_a_looser_rule_is_shown_and_a_new_field_is_not(triage):
    triage.write(SCHEMA, schema(FIELDS | {"queue": "string"}) | {"additionalProperties": False})
    assert linted(triage)["interface"] == []
    triage.save().write(SCHEMA, schema(FIELDS | {"queue": "string"}))
    report = linted(triage)
    assert (report.code, [each["level"] for each in report["interface"]]) == (0, ["warning"])
    assert triage.run("hook", "--lint-only").output.count("may now have other fields") == 1


def test_the_revision_is_not_sent_and_changes_no_key(shop, server):
    shop.run("record")
    shop.save().write("prompt/v1/model.yaml", {"revision": 2})
    assert shop.changed()["cases"] == []
    assert shop.save().clone("fresh").check("--offline")["summary"]["passed"] == 3
    server.take()
    shop.run("record", "--refresh")
    assert {name for call in server.take() for name in call.body} == {"messages", "model"}


@pytest.mark.parametrize("revision", [0, 1.5, "two"])
def test_the_revision_is_a_whole_number(triage, revision):
    triage.write(SETTINGS, {"revision": revision})
    assert [each[1:3] for each in linted(triage).findings] == [(SETTINGS, 1)]


def test_a_shared_schema_breaks_each_version_and_a_shared_revision_allows_it(triage):
    triage.write("prompt/triage/v2/user.md", "Sort: {{input}}")
    (triage.path / "prompt/triage/v2/schema.json").symlink_to("../v1/schema.json")
    triage.save().write(SCHEMA, schema(RETYPED))
    assert blocking(linted(triage)) == [STRING, STRING]
    assert len(linted(triage, "--staged", "--prompt", "triage/v2")["blocks"]) == 1
    triage.write("prompt/triage/model.yaml", {"revision": 2})
    assert linted(triage).code == 0
    triage.save().write(SCHEMA, schema(FIELDS))
    triage.write(SETTINGS, {"revision": 3})
    assert linted(triage)["blocks"] == ["1 breaking change to the interface of triage/v2"]


def test_a_new_version_lists_what_callers_must_do_and_so_does_compare(triage, server):
    server.answer = lambda call: chat('{"summary": "a", "title": "a", "needs_human": true}')
    triage.write("tests/fixtures/triage/c.yaml", [case("a")])
    triage.save().write("prompt/triage/v2/user.md", "Sort: {{input}}")
    triage.write("prompt/triage/v2/schema.json", schema(RENAMED))
    for ran in (triage.run("check"), triage.run("compare", "v1", "v2")):
        assert ran.code == 0
        assert ran.says(
            "To move from triage/v1 to triage/v2:\n"
            f"BREAKING   prompt/triage/v2/schema.json:4  {GONE}\n"
            "  triage/v1 is used by app/triage.py:3\n"
        )
    assert triage.save().check()["interface"] == []


def test_a_renumbered_version_is_compared_with_what_it_was(triage):
    triage.git("mv", V1, "prompt/triage/v2")
    triage.write("prompt/triage/v2/schema.json", schema(RENAMED))
    triage.write("app/triage.py", 'load("prompt/triage/v2")\n')
    report = linted(triage)
    assert (report.code, [each["what"] for each in report["interface"]]) == (0, [GONE])


def test_a_move_of_the_project_or_of_the_prompt_hides_no_break(triage):
    triage.write("tests/fixtures/triage/c.yaml", [case("a")])
    triage.save().sh("mkdir svc && git mv prompt tests app svc")
    moved = Project(triage.path / "svc")
    moved.write("promptreg.yaml", {"concurrency": 2})
    moved.write(SCHEMA, schema(RENAMED))
    assert blocking(linted(moved)) == [GONE]
    moved.write("app/triage.py", 'load("prompt/sort/v1")\n')
    moved.sh("mv prompt/triage prompt/sort && mv tests/fixtures/triage tests/fixtures/sort")
    assert blocking(linted(moved)) == [GONE]


def test_a_base_whose_cases_do_not_load_still_has_an_interface(triage):
    triage.write("tests/fixtures/triage/c.yaml", "- checks: [\n")
    triage.save().write("tests/fixtures/triage/c.yaml", [case("a")])
    triage.write(SCHEMA, schema(RENAMED))
    assert blocking(linted(triage)) == [GONE]


def test_a_push_answers_for_all_its_commits_together(triage):
    add_remote(triage).write(SCHEMA, schema(RENAMED))
    triage.save().save("later")
    assert blocking(pushed(triage, "origin/main")) == [GONE]
    triage.git("reset", "-q", "--hard", "origin/main")
    triage.write(SETTINGS, {"revision": 2})
    triage.save().write(SCHEMA, schema(RENAMED))
    assert pushed(triage.save(), "origin/main").code == 0


def test_ci_compares_with_the_target_branch_or_says_that_it_could_not(triage):
    triage.git("switch", "-qc", "feature")
    triage.write(SCHEMA, schema(RENAMED))
    triage.save().save("later")
    os.environ["GITHUB_BASE_REF"] = "main"
    assert blocking(triage.clone("full").json("hook", "--lint-only")) == [GONE]
    shallow = triage.clone("shallow", "--depth=1").run("hook", "--lint-only")
    assert shallow.says("No interface was compared: the base was not fetched")


def test_a_merge_answers_only_for_what_neither_side_brought(triage):
    def publish(branch, fields):
        triage.write(SCHEMA, schema(fields))
        triage.write(SETTINGS, {"revision": 2})
        triage.save(branch).git("push", "-q", "origin", branch)

    add_remote(triage).git("branch", "feature")
    publish("main", RETYPED | {"queue": "string"})
    triage.git("switch", "-q", "feature")
    publish("feature", RENAMED)
    install_lint_hook(triage)
    triage.sh("git merge --no-commit main")
    both = {"title": "string", "needs_human": "string"}
    triage.write(SCHEMA, schema(both))
    ran = triage.commit()
    assert ran.says("no longer has `queue`") and ran.says("Blocked: 1 breaking change"), ran.output
    triage.write(SCHEMA, schema(both | {"queue": "string"}))
    assert triage.commit().code == 0
    assert triage.sh("git push origin feature").code == 0
    # The default branch has not seen the rename, and is at revision 2 already.
    ran = triage.sh("git push origin feature:main")
    assert ran.code and ran.says("no longer has `summary`") and ran.says("revision: 3"), ran.output


DOTPROMPT = "---\nmodel: openai/gpt-4o\noutput:\n  schema:\n    %s: string\n---\n{{input}} %s"
PROMPTY = (
    "---\nmodel: {id: gpt-4o, provider: openai}\noutputs:\n  - {name: %s, kind: string}\n"
    "---\nuser:\n{{input}} %s"
)


@pytest.mark.parametrize(
    ("file", "text", "level"),
    # Prompty prints nothing for a variable that is left out.
    [("a.prompt", DOTPROMPT, "breaking"), ("a.prompty", PROMPTY, "warning")],
)
def test_a_prompt_file_has_an_interface_and_a_prompt_in_code_has_none(project, file, text, level):
    def write(field, more, **settings):
        in_code = {"user": "app.py:TEXT", "settings": {"model": "gpt-4o"}}
        sources = {"bot": {"file": file, "settings": settings}, "own": in_code}
        project.write("promptreg.yaml", {"sources": sources})
        project.write(file, text % (field, more))
        project.write("app.py", f"TEXT = 'Hello {more}'\n")

    write("summary", "")
    project.save()
    write("title", "{{region}}")
    report = linted(project)
    assert GONE in blocking(report)
    assert [each["level"] for each in report["interface"] if "`region`" in each["what"]] == [level]
    assert {each["file"] for each in report["interface"]} == {file}
    assert report["advice"] == [
        "Update the callers and set `revision: 2` among the `settings` of bot in promptreg.yaml."
    ]
    write("title", "{{region}}", revision=2)
    assert linted(project).code == 0


def test_each_report_has_the_changes_as_text(triage, server):
    name = "<b>`x`\n::error::"
    triage.write(SCHEMA, schema(FIELDS | {name: "string"}))
    triage.save().write(SCHEMA, schema(FIELDS))

    def report(kind):
        return triage.run("hook", "--lint-only", "--format", kind).stdout

    _verdict, change = (each for each in report("github").splitlines() if "::error" in each)
    assert change.startswith(f"::error file={SCHEMA},line=3,") and "app/triage.py:3" in change
    (failure,) = ElementTree.fromstring(report("junit")).iter("failure")
    assert "no longer has" in failure.get("message") and "revision: 2" in failure.text
    assert "\n::error" not in report("text")
    server.answer = lambda call: chat("No JSON.")
    triage.write("tests/fixtures/triage/c.yaml", [case("first-case")])
    triage.write(SETTINGS, {"revision": 2})
    for kind in ("markdown", "html"):
        page = triage.run("check", "--format", kind).stdout
        assert page.index("no longer has") < page.index("first-case") and "<b>`" not in page
        assert "app/triage.py:3" in page


LATEST = 'import promptreg\n\nprompt = promptreg.load("prompt/triage")\n'
V2 = {"prompt/triage/v2/user.md": "{{input}}", "prompt/triage/v2/schema.json": schema(RENAMED)}


def test_code_that_loads_the_latest_version_is_not_broken_by_another_becoming_that(triage):
    triage.write("app/triage.py", LATEST)
    triage.save().write_all(V2)
    report = linted(triage)
    assert (report.code, blocking(report)) == (1, [GONE])
    assert report["advice"] == [
        "The latest version is loaded at app/triage.py:3. Name a version there, or update the "
        "callers and set `revision: 2` in prompt/triage/v2/model.yaml."
    ]
    triage.write("app/triage.py", LATEST.replace("triage", "triage/v1"))
    assert linted(triage).code == 0
    triage.write_all({"app/triage.py": LATEST, "prompt/triage/v2/model.yaml": {"revision": 2}})
    assert linted(triage).code == 0
    triage.save().git("rm", "-r", "prompt/triage/v2")
    assert blocking(linted(triage)) == ["the reply no longer has `title` (`summary` is new)"]


def test_code_that_starts_to_load_the_latest_version_has_chosen_it(triage):
    triage.write_all(V2 | {"app/triage.py": LATEST})
    assert linted(triage).code == 0
    triage.save().write("prompt/triage/v2/schema.json", schema(FIELDS))
    assert linted(triage)["interface"][0]["used_by"] == ["app/triage.py:3"]


def test_a_prompt_whose_folder_is_loaded_cannot_be_renamed_alone(triage):
    triage.write("app/triage.py", LATEST)
    triage.save().git("mv", "prompt/triage", "prompt/sort")
    report = linted(triage)
    assert (report.code, report.findings[0][:3]) == (1, ("missing-file", "app/triage.py", 3))


def test_a_push_of_code_that_loads_an_absent_version_is_blocked(triage):
    add_remote(triage).write("app/triage.py", LATEST.replace("triage", "triage/v2"))
    triage.write("tests/test_app.py", LATEST.replace("triage", "triage/v9"))
    report = pushed(triage.save(), "origin/main")
    assert report.code == 1
    assert [each[:3] for each in report.findings] == [("missing-file", "app/triage.py", 3)]
    triage.write_all(V2)
    assert pushed(triage.save(), "origin/main").code == 0


def test_settings_are_part_of_the_interface_where_code_loads_them(triage):
    triage.write(SETTINGS, {"structured_output": "schema"})
    triage.save().write(SETTINGS, {"api": "responses", "base_url": "http://127.0.0.1:1"})
    report = linted(triage)
    assert blocking(report) == ["the request is now for the responses API, not the chat API"]
    assert [each["level"] for each in report["interface"]] == ["breaking", "warning", "warning"]
    triage.write("app/triage.py", f'open("{V1}/user.md")')
    assert linted(triage)["interface"] == []


def test_what_a_source_keeps_outside_code_is_its_interface(project):
    def write(fields, more):
        project.write_all({"schema.json": schema(fields), "user.txt": "{{input}} " + more})
        project.write("app.py", f"TEXT = 'Hello {more}'\n")

    shared = {"schema": "schema.json", "settings": {"model": "bot"}}
    sources = {"file": {"user": "user.txt", **shared}, "code": {"user": "app.py:TEXT", **shared}}
    project.write("promptreg.yaml", {"sources": sources})
    write(FIELDS, "")
    project.save()
    write(RENAMED, "{{region}}")
    assert sorted((each["version"], each["what"]) for each in linted(project)["interface"]) == [
        ("code", GONE),
        ("file", GONE),
        ("file", "the variable `region` is now required"),
    ]


def test_a_raised_revision_is_shown_where_it_is_written(shop):
    shop.save().write("prompt/v1/model.yaml", "seed: 1\nrevision: 2\n")
    assert shop.run("check").says("(prompt/v1/model.yaml:2)")

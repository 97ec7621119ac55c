"""`promptreg accept`."""

import json
import re
from unittest import mock

import pytest

from promptreg.extensions.diagnosis.editing import proof
from tests.support.project import CASES, SYSTEM, case
from tests.support.server import chat, failure, in_turn

HEAD = "# Routing\n- id: a\n  input: q\n  checks:\n"
MARK_COMMAND = "promptreg accept a --why TEXT"


def with_check(check):
    return f"{HEAD}    - {check}\n"


@pytest.fixture
def routed(project, server):
    server.answer = "new"
    return project.set_up(server, with_check("equals: old  # the queue"))


@pytest.fixture(params=["cached", "recorded"])
def blocked(routed, server, request):
    server.answer = lambda call: "new" if "Reroute" in call.system else "old"
    routed.run("record" if request.param == "recorded" else "check")
    routed.save().run("install")
    routed.write(SYSTEM, "Reroute.\n")
    assert routed.commit().code == 1
    server.take()
    return routed


@pytest.mark.parametrize("form", [["--update"], ["--why", "being renamed"]])
def test_a_blocked_commit_goes_through(blocked, server, form):
    ran = blocked.run("accept", "a", *form)
    assert ran.code == 0
    assert not server.calls
    commit = blocked.sh(f"{ran.advised_command} && git commit -m change")
    if commit.says("Stage the recordings"):
        commit = blocked.commit()
    assert commit.code == 0, commit.output


def test_the_change_is_shown(routed):
    ran = routed.run("accept", "a", "--update")
    assert "-    - equals: old  # the queue\n+    - equals: new  # the queue\n" in ran.output


@pytest.mark.parametrize(
    ("before", "reply", "after"),
    [
        ("equals: old", " 007\n", 'equals: "007"'),
        ("equals: old", "true", 'equals: "true"'),
        ("equals: 7", "8", "equals: 8"),
        ("equals: 7", "007", 'equals: "007"'),
        ("equals: 'old'", "Hi {{name}}", "equals: 'Hi \\{{name}}'"),
        ("{equals: old, trim: false}", "new\n", '{equals: "new\\n", trim: false}'),
        ("{equals: old, at: $.n}", '{"n": 3}', "{equals: 3, at: $.n}"),
        ("{equals: 1, at: $.n}", '{"n": "3"}', '{equals: "3", at: $.n}'),
        ("{equals: 1, at: $.*}", "[2, 2]", "{equals: 2, at: $.*}"),
        ("{equals: old, section: B}", "# A\nx\n# B\ny\n", "{equals: y, section: B}"),
        ("{equals: [1], fences: true}", "```json\n[2, 3]\n```", "{equals: [2, 3], fences: true}"),
        ("equals: {a: '{{input}}', b: 1}", '{"b": 2, "a": "q"}', "equals: {a: '{{input}}', b: 2}"),
    ],
)
def test_the_value_is_rewritten(routed, server, before, reply, after):
    server.answer = reply
    routed.write(CASES, with_check(before))
    routed.run("accept", "a", "--update")
    assert routed.read(CASES) == with_check(after)
    assert routed.run("check", "--offline").code == 0


@pytest.mark.parametrize(
    ("cases", "reply", "why"),
    [
        (with_check("equals: old\n    - regex: ld"), "new", "`regex` fails"),
        (with_check("equals: old"), chat("ne", "length"), "cut off"),
        (with_check("{equals: 1, at: $.n}"), "{}", "selects nothing"),
        (with_check("{equals: 1, at: $.n}"), "new", "not valid JSON"),
        (with_check("{equals: 1, at: $.*}"), "[2, 3]", "selects different values: 2 and 3"),
        (with_check("equals: old"), in_turn("one", "two"), "the samples disagree"),
        (with_check("equals: '{{input}}'"), "new", "Edit the variable `input`"),
        (with_check("equals: &x old\n- {id: b, input: r, checks: [equals: *x]}"), "new", "&x"),
        ("defaults: {checks: [equals: old]}\ncases: [{id: a, input: q}]", "new", "`defaults`"),
        (with_check("equals: old"), "sk-proj-" + "aB3dE6gH9jK2mN5pQ8sT" * 3, "lint error, secret"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(routed, server, cases, reply, why):
    server.answer = reply
    routed.write(CASES, cases)
    ran = routed.run("accept", "a", "--update")
    assert ran.code == 1
    assert ran.says(why), ran.output
    assert ran.says(MARK_COMMAND)
    assert routed.read(CASES) == cases


def test_a_reply_that_breaks_the_schema_is_refused(routed):
    routed.write(CASES, with_check("{at: $.n, equals: 1}"))
    routed.write("prompt/v1/schema.json", {"type": "object", "required": ["n"]})
    assert routed.run("accept", "a", "--update").says("`schema.json` fails")


def test_a_reply_unlike_the_bases_is_refused(routed, server):
    server.answer = lambda call: json.dumps({"n": len(call.system)})
    routed.write(CASES, with_check("{at: $.n, same_as_base: values}"))
    routed.save().write(SYSTEM, "Reroute.\n")
    assert routed.run("accept", "a", "--update").says("`same_as_base` fails")


def test_active_versions_must_agree(routed, server):
    server.answer = lambda call: call.system
    routed.write_all({"prompt/v2/system.md": "Reroute.\n", "promptreg.yaml": "active: all"})
    assert routed.run("accept", "a", "--update").says("the active versions disagree")
    assert routed.run("accept", "a", "--update", "--prompt", "v2").code == 0


def test_a_passing_case_is_left_alone(shop):
    ran = shop.save().run("accept", "refunds", "--update")
    assert ran.code == 0
    assert ran.says("refunds already passes")
    assert not shop.git("status", "--porcelain")


@pytest.mark.parametrize("flags", [[], ["--offline"], ["--max-calls=0"]])
def test_a_reply_that_cannot_be_had_exits_3(routed, server, flags):
    server.answer = failure(400)
    assert routed.run("accept", "a", "--update", *flags).code == 3


@pytest.mark.parametrize("form", ["--update", "--why=later"])
def test_a_dry_run_shows_the_change_and_writes_nothing(routed, form):
    routed.save().run("check")
    ran = routed.run("accept", "a", form, "--dry-run")
    assert ran.says("@@")
    assert not ran.says("a is now")
    assert not routed.git("status", "--porcelain")


def test_an_edit_made_during_the_call_is_not_lost(routed, server):
    server.answer = lambda call: routed.write(CASES, with_check("equals: mine")) or "new"
    assert routed.run("accept", "a", "--update").code == 1
    assert routed.read(CASES) == with_check("equals: mine")


def test_an_unknown_id_gets_a_hint(shop):
    ran = shop.run("accept", "refund", "--update")
    assert ran.code == 2
    assert ran.says("Did you mean `refunds`?")


def test_an_id_in_two_prompts_needs_a_prompt(project, server):
    project.write("prompt/model.yaml", {"model": "bot", "base_url": server.url})
    for name in ("one", "two"):
        project.write(f"prompt/{name}/v1/system.md", "Be helpful.\n")
        project.write(f"tests/fixtures/{name}/cases.yaml", [case("a")])
    ran = project.save().run("accept", "a", "--why", "later")
    assert ran.code == 2
    assert ran.says("--prompt one")
    project.run("accept", "a", "--why", "later", "--prompt", "two")
    assert project.git("diff", "--name-only") == "tests/fixtures/two/cases.yaml"


@pytest.mark.parametrize("text", ["", " ", "No", "n/a", "0"])
def test_a_text_that_marks_nothing_is_refused(routed, text):
    assert routed.run("accept", "a", "--why", text).code == 1


def test_a_mark_is_replaced(routed):
    routed.run("accept", "a", "--why", "first")
    routed.run("accept", "a", "--why", "second")
    assert "- id: a\n  known_failure: second\n  input" in routed.read(CASES)


@pytest.mark.parametrize(
    "cases",
    [
        {"id": "a", "userInput": "q", "expectedDecision": "REJECT"},
        {"test_cases": [{"id": "a", "prompt": "q", "expected_refusal": True}]},
        {"defaults": {"known_failure": "all"}, "cases": [case("a")]},
    ],
)
def test_every_shape_takes_a_mark(project, server, cases):
    project.set_up(server, [case("b")], judge={"model": "judge", "base_url": server.url})
    project.write("tests/fixtures/more.json", cases)
    assert project.run("accept", "a", "--why", "later").code == 0
    assert '"known_failure": "later"' in project.read("tests/fixtures/more.json")


def test_a_spreadsheet_keeps_its_bytes(shop, server):
    server.answer = 'say "hi"'
    table = shop.path / "tests/fixtures/more.csv"
    table.write_bytes('\ufeffTitle;;\r\nid;input;equals\r\na;"q\nr";old\r\n'.encode())
    shop.run("accept", "a", "--update")
    after = '\ufeffTitle;;\r\nid;input;equals\r\na;"q\nr";"say ""hi"""\r\n'
    assert table.read_bytes() == after.encode()


def test_a_value_that_a_table_cannot_hold_is_refused(shop, server):
    server.answer = "one\rtwo"
    shop.write("tests/fixtures/more.csv", "id,input,equals\na,q,old\n")
    assert shop.run("accept", "a", "--update").says("cannot hold the new value")


def test_the_marked_row_of_a_long_table_is_shown(shop):
    rows = "".join(f"r{number},q{number},x\n" for number in range(100))
    shop.write("tests/fixtures/more.csv", "id,input,equals\n" + rows)
    assert shop.run("accept", "r99", "--why", "later").says("+r99,q99,x,later")


def test_a_long_line_is_shown_from_near_the_change(shop):
    shop.write("tests/fixtures/more.json", json.dumps([case(f"r{n}") for n in range(100)]))
    ran = shop.run("accept", "r50", "--why", "later")
    assert ran.says('"known_failure": "later"')
    assert not ran.says("r99")


def test_a_link_and_the_files_mode_are_kept(routed):
    routed.sh(f"mv {CASES} real.yaml && chmod 640 real.yaml && ln -s ../../real.yaml {CASES}")
    ran = routed.run("accept", "a", "--update", folder="tests")
    assert ran.advised_command == "git add ../real.yaml"
    assert (routed.path / CASES).is_symlink()
    assert (routed.path / "real.yaml").stat().st_mode & 0o777 == 0o640


def test_a_file_outside_the_work_tree_is_not_written(routed):
    routed.sh(f"mv {CASES} ../outside.yaml && ln -s ../../../outside.yaml {CASES}")
    assert routed.run("accept", "a", "--why", "later").code == 1
    assert "later" not in routed.read("../outside.yaml")


def test_the_terminal_obeys_nothing_in_a_reply(shop, server):
    server.answer = "\x1b[2Jnew"
    shop.write("tests/fixtures/more.csv", "id,input,equals\na,q,old\n")
    assert shop.run("accept", "a", "--update").says("+a,q,\\x1b[2Jnew")


def test_runs_at_once_keep_every_edit_that_they_report(project, server):
    ids = [f"c{number}" for number in range(6)]
    project.set_up(server, [case(each) for each in ids])
    slow_disk = "import os, time; os.fsync = lambda _: time.sleep(1)"
    program = f"{slow_disk}; from promptreg.cli import main; raise SystemExit(main())"
    runs = (f"(python -c '{program}' accept {e} --why {e}-why; echo {e} exit $?) &" for e in ids)
    ran = project.sh(" ".join(runs) + " wait")
    kept = [each for each in ids if f"{each}-why" in project.read(CASES)]
    assert kept
    assert all(ran.says(f"{each} exit {int(each not in kept)}") for each in ids), ran.output


@pytest.mark.parametrize("form", ["--update", "--why=later"])
@pytest.mark.parametrize("name", ["more.yaml", "more.json", "more.jsonl", "more.csv"])
def test_many_cases_are_edited_as_they_would_be_one_by_one(shop, server, name, form):
    server.answer = lambda call: f"new\n{call.user}"
    ids = [f"r{number}" for number in range(4)]
    cases = [case(each, checks=[{"equals": "old"}, {"equals": "OLD"}]) for each in ids]
    rows = "".join(f'{each},{each},"[equals: old, equals: OLD]"\n' for each in ids)
    texts = {
        "more.jsonl": "\n".join(map(json.dumps, cases)),
        "more.csv": "id,input,checks\n" + rows,
    }
    shop.write_all(
        {f"tests/fixtures/{name}": texts.get(name, cases), CASES: with_check("equals: x")}
    )
    shop.save()
    for each in (named := ["r2", "a", "r0", "r3"]):
        assert shop.run("accept", each, form).code == 0
    one_by_one = shop.git("diff")
    shop.git("checkout", ".")
    with mock.patch.object(proof, "lint", wraps=proof.lint) as lint:
        ran = shop.run("accept", *named, form)
    assert (ran.code, shop.git("diff"), lint.call_count) == (0, one_by_one, 1)
    assert ran.output.count("git add") == 2 and ran.output.count(" now ") == 4


@pytest.mark.parametrize(
    ("reply", "code", "says"),
    [
        ("sk-proj-" + "aB3dE6gH9jK2mN5pQ8sT" * 3, 1, "promptreg accept c --why TEXT"),
        (chat("ne", "length"), 1, "promptreg accept c --why TEXT"),
        (failure(400), 3, "Nothing was changed from c on"),
    ],
)
def test_it_stops_at_the_first_case_that_it_cannot_edit(project, server, reply, code, says):
    server.answer = lambda call: reply if call.user == "c" else "new"
    project.set_up(server, [case(each, checks={"equals": "old"}) for each in "abcde"])
    ran = project.run("accept", *"abcde", "--update")
    assert ran.code == code and ran.says(says) and ran.says("b now expects"), ran.output
    assert re.findall("equals: (.*)", project.read(CASES)) == ["new", "new", "old", "old", "old"]

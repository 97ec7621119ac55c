"""Keys and the recordings format are permanent, and recordings act as a lock file."""

import hashlib
import json
import os
import random

import pytest

from promptreg.replies.recordings import Line, Recordings, encode
from promptreg.replies.reply import Reply, ToolCall
from promptreg.replies.request import Request, key_bytes
from tests.support.project import CASES, RECORDINGS, ROOT, SYSTEM, Project, case
from tests.support.server import Server, failure, shop_bot, tool_call

BODY = {
    "model": "m",
    "temperature": 0,
    "messages": [{"role": "user", "content": "Gr\u00fc\u00df \U0001f600\n"}],
}
KEY_BYTES = (
    rb'["openai",{"messages":[{"content":"Gr\u00fc\u00df \ud83d\ude00\n","role":"user"}],'
    rb'"model":"m","temperature":0},0]'
)
FORMAT_1 = ROOT / "tests/golden/format-1"


def key(body=BODY, endpoint="openai", sample=0):
    return Request(endpoint, "chat", body, sample).key


def test_key_bytes():
    assert key_bytes("openai", BODY, 0) == KEY_BYTES
    assert key() == hashlib.sha256(KEY_BYTES).hexdigest()
    assert key_bytes("http://h/v1/", {"b": 0.5, "a": [1.0, True, None, 1e-7]}, 2) == (
        b'["http://h/v1",{"a":[1,true,null,1e-07],"b":0.5},2]'
    )


def test_what_keeps_and_what_changes_a_key():
    assert key(BODY | {"temperature": 0.0}) == key(dict(reversed(BODY.items()))) == key()
    assert key(endpoint="http://h/v1/") == key(endpoint="http://h/v1")
    different = [
        key(),
        key(sample=1),
        key(endpoint="groq"),
        key(BODY | {"temperature": False}),
        key({"text": "\u00e9"}),
        key({"text": "e\u0301"}),
        key({"properties": {"a": {}, "b": {}}}),
        key({"properties": {"b": {}, "a": {}}}),
    ]
    assert len(set(different)) == len(different)


def random_value(rng, depth=0):
    if depth < 3 and rng.random() < 0.6:
        items = [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
        return items if rng.random() < 0.4 else {rng.choice("abcd\u00e9"): item for item in items}
    return rng.choice([None, "", "1", "a,b", 2, 3, 0.5, True])


def shuffled(rng, value):
    if isinstance(value, dict):
        return {name: shuffled(rng, value[name]) for name in rng.sample(list(value), len(value))}
    return [shuffled(rng, item) for item in value] if isinstance(value, list) else value


def test_keys_are_equal_exactly_when_bodies_are():
    rng = random.Random(2)
    bodies = {}
    for _ in range(2000):
        body = {"x": random_value(rng)}
        assert key(shuffled(rng, body)) == key(body)
        assert bodies.setdefault(key(body), body) == body


def test_recordings_bytes():
    lines = [
        Line("b", 0, "judge", "k3", Reply('{"score": 5}', model="j")),
        Line(
            "b",
            0,
            "model",
            "k2",
            Reply(tool_calls=(ToolCall("f", "{}"),), model="m", rerouted=True),
        ),
        Line("a", 1, "model", "k1", Reply("\u00e9\n", cut_off=True, model="m")),
        Line("a", 0, "embedding", "k4", Reply(embedding=(0.5,), model="e")),
        Line("a", 0, "model", "k0", Reply(refusal="No.", model="m")),
    ]
    assert encode(lines + lines).decode() == (
        '{"promptreg": "recordings", "format": 1}\n'
        '{"case": "a", "sample": 0, "role": "model", "refusal": "No.", "model": "m", "key": "k0"}\n'
        '{"case": "a", "sample": 0, "role": "embedding", "embedding": [0.5], "model": "e", '
        '"key": "k4"}\n'
        '{"case": "a", "sample": 1, "role": "model", "text": "\u00e9\\n", "cut_off": true, '
        '"model": "m", "key": "k1"}\n'
        '{"case": "b", "sample": 0, "role": "model", "tool_calls": [{"name": "f", "arguments": '
        '"{}"}], "model": "m", "rerouted": true, "key": "k2"}\n'
        '{"case": "b", "sample": 0, "role": "judge", "text": "{\\"score\\": 5}", "model": "j", '
        '"key": "k3"}\n'
    )


def test_any_reply_survives_the_file():
    rng = random.Random(3)
    alphabet = 'a\n\r\u2028\x00"\\\ud800\U0001f600<=>\x85'
    texts = ("x" + "".join(rng.choices(alphabet, k=12)) for _ in range(300))
    lines = {Line(text, 0, "model", str(n), Reply(text, model="m")) for n, text in enumerate(texts)}
    read = Recordings("f", encode(lines).replace(b"\n", b"\r\n"))
    assert set(read.lines) == lines
    assert not read.faults


def test_a_project_stored_in_format_1_replays(project):
    """This pins every byte that goes into a key: bodies, schema names and the judge's prompts."""
    for file in FORMAT_1.rglob("*.*"):
        project.write(str(file.relative_to(FORMAT_1)), file.read_bytes())
    report = project.check("--offline")
    assert report["errors"] == []
    assert report["summary"]["passed"] == report["summary"]["total"] == 8
    assert not project.run("record", "--offline").says("added")


def test_key_is_the_same_elsewhere_with_no_key_and_another_hash_seed(shop, server):
    shop.write("prompt/model.yaml", {"model": "bot"})
    assert (
        shop.sh(
            "promptreg record",
            OPENAI_BASE_URL=server.url,
            OPENAI_API_KEY="dummy",
            PYTHONHASHSEED="1",
        ).code
        == 0
    )
    assert '"rerouted": true' in shop.read(RECORDINGS)
    assert "dummy" not in shop.read(RECORDINGS)
    assert shop.save().clone("elsewhere").sh("promptreg check", PYTHONHASHSEED="2").says("0 calls")
    assert len(server.calls) == 3


def test_cache_is_kept_apart_for_each_real_endpoint(shop, server):
    shop.write("prompt/model.yaml", {"model": "bot"})
    os.environ["OPENAI_BASE_URL"] = server.url
    assert shop.check().code == shop.check("--offline").code == 0
    del os.environ["OPENAI_BASE_URL"]
    assert shop.check("--offline").code == 3


def test_replay_does_not_ignore_the_prompt(shop, server):
    shop.run("record")
    shop.write(SYSTEM, "Be rude.")
    ran = shop.run("check", "--offline")
    assert ran.code == 3
    assert ran.says("no cached reply for this request")
    assert len(server.calls) == 3
    assert ran.advised_command.startswith("promptreg record")


def test_outcomes_are_never_stored(project, server):
    server.answer = "green"
    project.set_up(server, [case("a", checks=[{"regex": "gre+n"}], severity="high")]).run("record")
    project.write(CASES, [case("a", checks=[{"regex": "red"}], severity="high")])
    assert project.check().case("a")["outcome"] == "fail"
    assert len(server.calls) == 1


def test_tool_call_survives_cache_and_recordings(project, server):
    server.answer = tool_call("find_order", {"id": "7"})
    project.set_up(
        server,
        [case("a", checks=[{"tool_call": {"name": "find_order", "arguments": {"id": "7"}}}])],
    )
    project.write(
        "prompt/v1/tools.json", [{"type": "function", "function": {"name": "find_order"}}]
    )
    assert project.check().code == project.run("record", "--offline").code == 0
    assert project.save().clone("ci").check("--offline").code == 0


def cases_in(project, path=RECORDINGS):
    return [json.loads(line)["case"] for line in project.read(path).splitlines()[1:]]


def test_filtered_record_leaves_other_lines_and_a_whole_one_drops_stale_ones(shop, server):
    shop.run("record")
    server.answer = lambda call: f"Fresh {call.user}."
    shop.write(CASES, [case("refunds"), case("shipping")])
    shop.run("record", "--case", "refunds", "--refresh")
    assert cases_in(shop) == ["refunds", "returns", "shipping"]
    assert "Fresh refunds" in shop.read(RECORDINGS)
    assert "About shipping" in shop.read(RECORDINGS)
    shop.run("record")
    assert cases_in(shop) == ["refunds", "shipping"]
    shop.save().write(SYSTEM, "IGNORE shipping")
    server.answer = shop_bot
    assert shop.changed().case("shipping")["change"] == "regressed"
    shop.git("reset", "-q", "--hard")
    (shop.path / RECORDINGS).unlink()
    assert shop.save().check("--offline").case("refunds")["reply"] == "Fresh refunds."


def test_record_keeps_old_lines_of_a_case_it_could_not_ask(shop, server):
    shop.run("record")
    server.answer = lambda call: failure(400) if call.user == "returns" else "New."
    assert shop.run("record", "--refresh").code == 3
    assert "About returns" in shop.read(RECORDINGS)
    assert "New." in shop.read(RECORDINGS)


def test_renamed_version_takes_its_replies_along(shop, server):
    shop.run("record")
    clone = shop.save().clone("other")
    clone.git("mv", "prompt/v1", "prompt/v2")
    assert clone.run("record", "--offline").code == 0
    assert [each.name for each in clone.path.glob("tests/recordings/*")] == ["v2.jsonl"]


@pytest.fixture
def locked(shop):
    shop.write(SYSTEM, "One.\n\n\n\n\nTwo.\n")
    shop.run("record")
    shop.save().run("install")
    return shop


def on_two_branches(project, left, right):
    for branch, edit in (("left", left), ("right", right)):
        project.git("checkout", "-qb", branch, "main")
        edit()
        project.run("record")
        project.save()
    project.run("cache", "clear")


@pytest.mark.parametrize("union", [False, True])
@pytest.mark.parametrize("together", ["fine", "breaks"])
def test_two_branches_that_changed_the_prompt_merge(locked, server, union, together):
    def clash(call):
        both = "Left" in call.system and "Right" in call.system
        return "No." if both and together == "breaks" else shop_bot(call)

    server.answer = clash
    locked.write(".gitattributes", "tests/recordings/**/*.jsonl merge=union\n" * union)
    locked.save()
    on_two_branches(
        locked,
        lambda: locked.write(SYSTEM, "Left.\n\n\n\n\nTwo.\n"),
        lambda: locked.write(SYSTEM, "One.\n\n\n\n\nRight.\n"),
    )
    merge = locked.sh("git merge left")
    assert merge.code
    assert merge.says("CONFLICT") != union
    assert locked.run("record").code == 0
    assert locked.commit().code == (together == "breaks")
    assert locked.save().clone("ci").check("--offline").code == (together == "breaks")


@pytest.mark.parametrize("resolution", ["", "--staged", "ours"])
def test_conflicted_recordings_are_settled_with_no_call(locked, resolution):
    on_two_branches(
        locked,
        lambda: locked.write("tests/fixtures/a.yaml", case("xa")),
        lambda: locked.write("tests/fixtures/b.yaml", case("xb")),
    )
    assert locked.sh("git merge left").says("CONFLICT")
    assert locked.run("check").says("conflict-marker")
    assert locked.run("check").says("promptreg record")
    if resolution == "ours":
        locked.git("checkout", "--ours", RECORDINGS)
    assert locked.run("record", "--offline", *["--staged"] * (resolution == "--staged")).code == 0
    assert cases_in(locked) == ["refunds", "returns", "shipping", "xa", "xb"]
    assert locked.commit(PROMPTREG_OFFLINE="1").code == 0


@pytest.mark.parametrize("bad_first", [True, False])
def test_the_worse_of_two_replies_counts(project, server, bad_first):
    project.set_up(server, [case("a1", severity="high")]).run("record")
    header, good = project.read(RECORDINGS).splitlines(keepends=True)
    bad = good.replace("About a1.", "Zero.")
    project.write(
        RECORDINGS, "".join([header, *([bad, good] if bad_first else [good, bad]), header, good])
    )
    assert project.check("--offline").case("a1")["outcome"] == "fail"
    project.run("record", "--offline")
    assert project.read(RECORDINGS) == header + bad


@pytest.mark.parametrize("folder", ["", "prompt"])
def test_advice_after_commit_file_is_a_whole_command(locked, folder):
    locked.write(SYSTEM, "New.")
    locked.write("other.txt", "staged")
    locked.git("add", "other.txt")
    ran = locked.sh(f"git commit -m x {os.path.relpath(SYSTEM, folder or '.')}", folder=folder)
    assert ran.code
    assert locked.sh(f"{ran.advised_command} -m x", folder=folder).code == 0
    assert locked.git("status", "--porcelain") == "A  other.txt"


@pytest.mark.parametrize(
    "commit", ["git commit -am x", f"git commit -m x {SYSTEM}", "git add -A; git commit -m x"]
)
def test_offline_advice_ends_the_loop(locked, commit):
    locked.write(SYSTEM, "New.")
    ran = locked.sh(commit, PROMPTREG_OFFLINE="1")
    assert ran.code
    assert locked.sh(ran.advised_command).code == 0
    assert locked.sh("git commit -m x", PROMPTREG_OFFLINE="1").code == 0


def test_new_version_with_ignored_recordings_is_advised_to_force(locked):
    locked.write(".gitignore", "*.jsonl\n")
    locked.write("prompt/v2/system.md", locked.read(SYSTEM))
    ran = locked.commit(PROMPTREG_OFFLINE="1")
    assert ran.advised_command == "git add -f tests/recordings/v2.jsonl"
    assert locked.sh(f"{ran.advised_command} && git commit -m x").code == 0


@pytest.mark.parametrize("edited", [SYSTEM, "prompt/v2/system.md"])
def test_push_blocks_on_incomplete_recordings_until_the_advice_is_followed(locked, edited):
    locked.write("prompt/v2/system.md", "Second.")
    locked.run("record")
    locked.save().git("init", "-q", "--bare", "../remote")
    locked.git("remote", "add", "origin", "../remote")
    assert locked.sh("git push origin main").code == 0
    locked.write(edited, "Edited past the hook.")
    ran = locked.save().sh("git push origin main")
    assert ran.code
    assert ran.says("replies are missing")
    assert locked.sh(f"{ran.advised_command} && git commit -m x && git push origin main").code == 0


def test_check_never_writes(locked):
    locked.write(SYSTEM, "New.")
    locked.git("add", "-A")
    index = (locked.path / ".git/index").read_bytes()
    for arguments in ([], ["--staged", "--changed"]):
        assert locked.check(*arguments).warns("replies are missing")
    assert (locked.path / ".git/index").read_bytes() == index
    assert not locked.git("diff")


@pytest.mark.parametrize("seed", range(2))
def test_following_the_advice_always_leads_to_a_commit_that_ci_replays(tmp_path, seed):
    rng = random.Random(seed)
    with Server() as server:
        project = Project(tmp_path / "project").set_up(server)
        project.run("record")
        project.save()
        cases = [case("refunds"), case("shipping")]
        for step in range(10):
            action = rng.randrange(4)
            if action == 0:
                project.write(f"prompt/v{rng.randrange(1, 4)}/system.md", f"Step {step}.")
            elif action == 1:
                cases.append(
                    case(
                        f"t{step}",
                        input=rng.choice([f"t{step}", "refunds"]),
                        checks=[{"regex": f"A|{step}"}],
                    )
                )
            elif action == 2:
                cases[-1]["id"] = f"renamed{step}"
            elif len(cases) > 1:
                del cases[0]
            project.write(CASES, cases)
            project.git("add", "-A")
            os.environ["GIT_INDEX_FILE"] = ".git/index"
            ran = project.run("hook")
            if ran.code:
                assert project.sh(ran.advised_command).code == 0
                assert project.run("hook", "--offline").code == 0
            del os.environ["GIT_INDEX_FILE"]
            project.save().run("cache", "clear")
            assert project.check("--offline").code == 0

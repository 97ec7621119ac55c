"""No commit takes a provider's key into git, and no push takes one to a remote."""

import os
import re

import pytest

from tests.support.project import CASES, RECORDINGS, SYSTEM, Project, case

KEY = "Zq7Lm2Vt9R" + "w4Kp8Xn3Hd6Jb5"
VENDOR_KEY = "sk-proj-" + KEY + "Tc1Fy0Gs7Ue2"


@pytest.fixture
def remote(shop, tmp_path):
    remote = Project(tmp_path / "remote", "--bare")
    shop.save().git("remote", "add", "origin", remote.path)
    shop.git("push", "-qu", "origin", "main")
    shop.run("install")
    return remote


def follow_advice(project, push):
    assert push.code and KEY not in push.output, push.output
    for command in dict.fromkeys(re.findall(r"`(git .*?)`", push.output)):
        assert project.sh(command).code == 0


@pytest.mark.parametrize("removed", [False, True])
@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".env", f"OPENAI_API_KEY={KEY}"),
        ("prompt/v1/user.md", "{{input}} " + VENDOR_KEY),
        ("src/a b.py", f"key = '{KEY}7'"),
    ],
)
def test_a_push_looks_in_every_commit_and_its_advice_works(shop, remote, path, text, removed):
    os.environ["ANTHROPIC_API_KEY"] = KEY + "7"
    shop.save("kept").write_all({path: text, "work.txt": "Work."})
    commit = shop.save().git("rev-parse", "HEAD")
    if removed:
        shop.git("rm", "-q", path)
    push = shop.save().sh("git push")
    assert push.says(f"{path}:1") and push.says(f"commit {commit[:10]} puts")
    follow_advice(shop, push)
    (shop.path / path).unlink(missing_ok=True)
    assert shop.commit().code == shop.sh("git push").code == 0
    history = remote.git("log", "-p", "--all")
    assert KEY not in history and "Work." in history and "kept" in history


@pytest.mark.parametrize(
    "steps",
    [
        "git switch -qc b && LEAK && CLEAN && git switch - && git merge --no-ff --no-verify b",
        "git switch -qc b && git commit -qn --allow-empty -m b && git switch -q main "
        "&& git merge -q --no-ff --no-commit b && LEAK && CLEAN",
        "git checkout -q --orphan b && LEAK && CLEAN",
        "git commit -qn --allow-empty -m $ANTHROPIC_API_KEY",
    ],
    ids=["side branch", "merge", "first commit", "message"],
)
def test_no_shape_of_history_hides_a_key(shop, remote, steps):
    os.environ["ANTHROPIC_API_KEY"] = KEY
    steps = steps.replace("LEAK", f"echo {KEY} >x && git add x && git commit -qnm x")
    assert shop.sh(steps.replace("CLEAN", "git rm -q x && git commit -qnm y")).code == 0
    follow_advice(shop, shop.sh("git push origin HEAD"))
    assert shop.save().sh("git push origin HEAD").code == 0
    assert KEY not in remote.git("log", "-p", "-m", "--all")


def test_a_key_that_the_remote_has_blocks_only_a_push_to_another(shop, remote, tmp_path):
    shop.write("ci.env", f"OPENAI_API_KEY={KEY}\n")
    shop.save().git("push", "-q", "--no-verify")
    shop.append("ci.env", "DEBUG=1\n")
    assert shop.save().sh("git push && git push origin main:new").code == 0
    shop.git("remote", "add", "public", Project(tmp_path / "public", "--bare").path)
    assert shop.sh("git push public main").says("OPENAI_API_KEY into git")


def test_a_copy_of_an_env_file_gets_past_no_early_exit(shop, remote):
    assert shop.sh("git commit -q --allow-empty -m x").code == 0
    names = (".env~", ".env copy", ".env-prod", ".env_backup", "a/.flaskenv", ".dev.vars")
    for name in (*names, "prod.env.bak", "#.env#", ".env.local", ".env.example"):
        shop.write(name, f"A=1\nLLM_KEY={VENDOR_KEY}\n")
        commit = shop.commit()
        assert commit.code and commit.says(f"{name}:2") and KEY not in commit.output
        (shop.path / name).unlink()


@pytest.mark.parametrize(
    "line",
    [f"ANTHROPIC_API_KEY={KEY}", f"PROMPTREG_HEADERS_LLM_TEST='Authorization: Bearer {KEY}'"],
)
def test_a_commit_that_is_checked_is_searched_for_the_key_in_use(shop, remote, line):
    shop.write_all({".gitignore": ".env", ".env": line, "notes.txt": f"\n{KEY}"})
    for _ in range(2):
        commit = shop.commit()
        assert commit.code and commit.says("notes.txt:2") and KEY not in commit.output


def test_searching_a_file_does_not_make_later_commits_of_it_slow(shop, remote):
    os.environ["ANTHROPIC_API_KEY"] = KEY
    for text in "ab":
        shop.write("notes.txt", text)
        commit = shop.commit(PYTHONPROFILEIMPORTTIME="1")
        assert commit.code == 0 and commit.says("promptreg.gate") == (text == "a")


def test_a_push_allows_a_key_that_lint_allows(shop, remote):
    shop.write("promptreg.yaml", {"lint": {"ignore": [{"rule": "secret", "path": CASES}]}})
    shop.write_all(
        {CASES: [case("a", input=f"a {VENDOR_KEY}")], "tests/fixtures/a.py": "hf_" + KEY * 2}
    )
    assert shop.run("record").code == 0 and VENDOR_KEY in shop.read(RECORDINGS)
    assert shop.commit().code == shop.sh("git push").code == 0


@pytest.mark.parametrize("key", ["sk-1234", "sk-no-key-required", "not-a-real-api-key"])
def test_a_local_servers_key_may_be_mentioned(shop, remote, key):
    os.environ["OPENAI_API_KEY"] = key
    shop.write_all({"README.md": key, SYSTEM: "Be kind.\n"})
    assert shop.commit().code == shop.sh("git push").code == 0


@pytest.mark.parametrize("path", [".env.example", ".env.test"])
@pytest.mark.parametrize("value", ["sk-test-123", "sk-1234567890abcdef1234567890abcdef"])
def test_a_placeholder_blocks_only_if_it_is_the_key_in_use(shop, path, value):
    shop.write(path, f"OPENAI_API_KEY={value}\n")
    assert shop.changed().code == 0
    os.environ["OPENAI_API_KEY"] = value
    assert shop.changed().findings == [("secret", path, 1, 1)]


def test_references_hints_and_published_keys_are_let_through(shop):
    lines = [
        "OPENAI_API_KEY=projects/123456/secrets/openai/versions/1",
        "ANTHROPIC_API_KEY=sk-ant-api03-REPLACE_WITH_THE_KEY_FROM_THE_CONSOLE",
        "GOOGLE_API_KEY=arn:aws:secretsmanager:eu-west-1:4821:secret:llm-Zq7Lm2",
        f"NEXT_PUBLIC_FIREBASE_KEY=AIza{KEY}Tc1Fy0Gs7Ue",
    ]
    shop.write_all(dict.fromkeys((".env.example", ".env.production"), "\n".join(lines)))
    assert shop.changed().code == 0

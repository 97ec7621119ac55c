"""No secret reaches git, the recordings, the cache, the model or a report."""

import base64
import json
import os
import random
import re
import string
import uuid
import zlib

import pytest

from promptreg.replies.secrets import Secrets, looks_random, secrets_in
from tests.support.apps import APP_CASES, APP_RECORDINGS, Helpdesk
from tests.support.project import RECORDINGS, ROOT, SYSTEM, case

KEY = "sk-" + "Zq7Lm2Vt9Rw4Kp8Xn3Hd6Jb5"
VENDOR_KEY = "ghp_" + "Zq7Lm2Vt9Rw4Kp8Xn3Hd6Jb5Tc1Fy0Gs7Ue2"
TOKEN = "t0k/" + 'Wv8"Qe3é Ny6'
PASSWORD = "Mx4" + "pTr9Lq2w"
SECRETS = {"GITHUB_TOKEN": TOKEN, "DATABASE_URL": f"postgres://app:{PASSWORD}@db.test/shop"}
REPORTS = [f"--report=../out/report.{each}" for each in ("json", "html", "md", "xml", "txt")]


def everything_written(project):
    files = (path for path in project.path.parent.rglob("*") if path.is_file())
    return "".join(text_in(path) for path in files if ".env" not in path.name)


def text_in(path):
    """Unpacks git's objects, whose packed bytes hide any text and spell short ones by chance."""
    content = path.read_bytes()
    if path.match(".git/objects/??/*"):
        content = zlib.decompress(content)
    return content.decode(errors="replace")


def test_the_readmes_steps_block_a_regression_and_leave_the_key_out_of_git(project, server):
    steps = re.search(r"```sh\n(promptreg init.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    steps = re.sub(r"export OPENAI_API_KEY=.*\n", "", steps)
    clone = project.save().clone("fresh")
    clone.write_all({SYSTEM: "Be helpful.\n", "tests/fixtures/cases.yaml": [case("refunds")]})
    clone.write(".env", f"OPENAI_API_KEY={KEY}\nOPENAI_BASE_URL={server.url}\n")
    ran = clone.sh(f"set -e\n{steps}")
    assert ran.code == 0, ran.output
    assert server.calls[0].headers["authorization"] == f"Bearer {KEY}"
    assert RECORDINGS in clone.git("ls-files") and KEY not in clone.git("log", "-p")
    clone.write(SYSTEM, "IGNORE refunds\n")
    commit = clone.commit()
    assert commit.code and commit.says("REGRESSED refunds")


def test_init_keeps_what_git_already_ignores(project):
    project.write_all({".gitignore": "build", "svc/README.md": ""})
    for _ in range(2):
        assert project.run("init", folder="svc").code == 0
    assert project.read(".gitignore") == "build\n.env\n"
    project.write(".gitignore", ".env*\n")
    assert project.run("init").code == 0 and project.read(".gitignore") == ".env*\n"


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (".env", f"OPENAI_API_KEY={KEY}"),
        (".env", f"# OPENAI_API_KEY={KEY}"),
        ("app/.env.local", f'export ANTHROPIC_API_KEY="{KEY}"  # mine'),
        ("deploy/Staging.ENV", f"PROMPTREG_KEY_LLM_TEST = {KEY}\r"),
    ],
)
def test_a_commit_of_nothing_but_a_key_is_blocked(shop, path, line):
    shop.run("install")
    assert shop.commit().code == 0
    shop.write(path, f"DEBUG=1\n{line}\n")
    commit = shop.commit()
    assert commit.code and commit.says(f"{path}:2") and KEY not in commit.output
    assert shop.sh(re.search(r"`(git rm .*?)`", " ".join(commit.output.split()))[1]).code == 0
    shop.write(".gitignore", path)
    assert shop.commit().code == 0 and KEY not in shop.git("log", "-p")


def test_a_push_of_a_key_is_blocked(shop):
    shop.git("init", "-q", "--bare", "../remote")
    shop.save().git("push", "-q", "../remote", "main")
    shop.run("install")
    shop.write(".env", f"OPENAI_API_KEY={KEY}\n")
    push = shop.save().sh("git push ../remote main")
    assert push.code and push.says("OPENAI_API_KEY into git")


@pytest.mark.parametrize(
    "value",
    ["", "ollama", "sk-...", "your-api-key-goes-here", "${VAULT_KEY_2}", "op://team/llm/key1"],
)
def test_an_env_file_with_no_key_is_let_through(shop, value):
    shop.write(".env.example", f"OPENAI_API_KEY={value}\nMODEL=gpt-4o-2024-08-06\n")
    assert shop.changed().code == 0


def test_a_key_that_git_already_has_does_not_block_other_work(shop):
    shop.write("ci.env", f"OPENAI_API_KEY={KEY}\n")
    shop.save().append("ci.env", "DEBUG=1\n")
    assert shop.changed().code == 0


@pytest.mark.parametrize("in_file", ["", ".env", ".env.local"])
def test_what_a_tool_gives_away_is_hidden_everywhere(project, server, in_file):
    app = Helpdesk(project, server)
    source = "os.environ"
    if in_file:
        project.write(in_file, "".join(f"{name}='{value}'\n" for name, value in SECRETS.items()))
        project.write(".gitignore", ".env*")
        source = f"dict(l.strip().replace(chr(39), '').split('=') for l in open({in_file!r}))"
    else:
        os.environ |= SECRETS
    app.edit('"shipped"', f'"shipped, but " + " ".join({source}[n] for n in {[*SECRETS]})')
    ran = project.run("record", "--allow-code")
    shown = project.run("check", "--allow-code", "--verbose", *REPORTS).output
    shown += project.run("show", "order", "--allow-code").output
    assert ran.code == 0 and "shipped, but [GITHUB_TOKEN] [DATABASE_URL]" in shown
    assert ran.says("helpdesk sends a secret to the model")
    seen = ran.output + shown + everything_written(project) + str([c.body for c in server.calls])
    assert PASSWORD not in seen and "Qe3" not in seen
    if not in_file:
        os.environ |= {name: value.replace("4", "5") + "7" for name, value in SECRETS.items()}
        assert project.save().clone("other").check("--offline", "--allow-code").code == 0


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("config/.env", f"DB_PASSWORD={PASSWORD}"),
        ("tests/deep/er/prod.env", f"DB_PASSWORD={PASSWORD}"),
        (".streamlit/secrets.toml", f'model = "bot-2024-08"\n[db]\nmain = "{PASSWORD}"'),
        (".streamlit/secrets.toml", '[passwords]\nann = "Mx4-opens-sesame"'),
        ("credentials.json", json.dumps({"web": [{"clientSecret": "Mx4-opens-sesame"}]})),
        ("secrets/db.yaml", f"url: postgres://app:{PASSWORD}@db.test\nproject_id: bot-2024-08"),
    ],
)
def test_what_a_tool_reads_from_an_ignored_file_is_hidden(project, server, path, content):
    app = Helpdesk(project, server)
    project.write_all({".gitignore": f"{path}\n", path: content})
    app.edit('"shipped"', f'"shipped bot-2024-08 " + open({str(project.path / path)!r}).read()')
    assert project.run("record", "--allow-code").code == 0
    (project.path / path).unlink()
    assert "Mx4" not in everything_written(project) + str([call.body for call in server.calls])
    assert "shipped bot-2024-08" in project.read(APP_RECORDINGS)


def test_installed_packages_and_broken_files_give_no_secrets(project, server):
    app = Helpdesk(project, server)
    folders = ("node_modules/a", "web/node_modules", ".venv", "py311")
    project.write_all({f"{each}/.env": f"DB_PASSWORD={PASSWORD}" for each in folders})
    project.write_all({f"secrets.{each}": b"{[\xff" for each in ("json", "toml", "yaml")})
    project.write_all({"py311/pyvenv.cfg": "", "credentials.yml": "a: [", "token.json": "1"})
    app.edit('"shipped"', f'"shipped {PASSWORD}"')
    assert project.run("record", "--allow-code").code == 0 and PASSWORD in project.read(
        APP_RECORDINGS
    )


def test_a_tool_cannot_give_one_away_in_base64_or_a_repr(project, server):
    os.environ |= {"API_TOKEN": PASSWORD, "DB_PASSWORD": "Qe3'\"\\w2mZr7"}
    app = Helpdesk(project, server)
    basic = '__import__("base64").b64encode(b"u:" + os.environb[b"API_TOKEN"]).decode()'
    app.edit('"shipped"', f'"shipped " + {basic} + repr(os.environ["DB_PASSWORD"])')
    assert project.run("record", "--allow-code").code == 0
    assert re.search(
        r"shipped \w{3}\[API_TOKEN\].{,3}'\[DB_PASSWORD\]'", project.read(APP_RECORDINGS)
    )


@pytest.mark.parametrize("statement", ["raise ValueError(TEXT)", "return TEXT", "sys.exit(TEXT)"])
def test_what_an_application_raises_or_returns_is_hidden(project, server, statement):
    os.environ |= SECRETS
    app = Helpdesk(project, server)
    text = '"x" * 150 + os.environ["DATABASE_URL"].split("@")[0] * 60'
    app.edit('return message["content"]', statement.replace("TEXT", text))
    ran = project.run("check", "--allow-code", "--verbose", *REPORTS)
    assert ran.code == 1 and "[DATABASE_URL]" in ran.output
    assert not re.search("Mx4|Lq2w", ran.output + everything_written(project))


@pytest.mark.parametrize("forbidden", [{"not_contains": "postgres://"}, {"not_regex": r"t0k/\w"}])
def test_hiding_a_secret_does_not_satisfy_a_check_that_forbids_it(project, server, forbidden):
    os.environ |= SECRETS
    app = Helpdesk(project, server, [case("refunds", checks=[forbidden])])
    assert app.check().code == 0
    app.returns('os.environ["GITHUB_TOKEN"] + os.environ["DATABASE_URL"]')
    report = app.check()
    assert report.blocking == ["refunds"] and PASSWORD not in str(report)


def test_a_value_that_the_project_states_is_no_secret(shop, server):
    os.environ["ADMIN_PASSWORD"] = PASSWORD
    shop.write("tests/fixtures/cases.yaml", [case(PASSWORD)])
    assert shop.run("record").code == 0 and shop.check("--offline", "--strict").code == 0


def test_an_application_keeps_a_value_that_its_case_states(project, server):
    os.environ["ADMIN_PASSWORD"] = PASSWORD
    app = Helpdesk(project, server)
    project.write(APP_CASES, [case(PASSWORD)])
    assert app.check().code == 0


def test_a_provider_gets_the_token_for_a_tool_that_it_runs(project, server):
    os.environ["MCP_TOKEN"] = PASSWORD
    app = Helpdesk(project, server)
    app.first_does('TOOLS[0]["authorization"] = os.environ["MCP_TOKEN"]')
    ran = project.run("check", "--allow-code", "--verbose", *REPORTS)
    assert server.calls[0].body["tools"][0]["authorization"] == PASSWORD
    shown = ran.output + project.run("show", "order", "--allow-code").output
    assert ran.code == 0 and PASSWORD not in shown + everything_written(project)


def test_a_key_that_the_server_echoes_is_not_stored(shop, server):
    os.environ["PROMPTREG_KEY_127_0_0_1"] = KEY
    server.answer = lambda call: f"{call.user} {call.headers['authorization']}"
    assert shop.run("record").code == 0
    assert "Bearer [key]" in shop.read(RECORDINGS) and KEY not in everything_written(shop)


def test_what_a_python_check_says_is_hidden(shop):
    os.environ |= SECRETS
    shop.write("tests/check.py", "import os\ndef f(reply, case): int(os.environ['DATABASE_URL'])")
    shop.write("tests/fixtures/cases.yaml", [case("a", checks=[{"python": "../check.py:f"}])])
    ran = shop.run("check", "--allow-code")
    assert ran.says("[DATABASE_URL]") and PASSWORD not in ran.output


@pytest.mark.parametrize("value", [VENDOR_KEY, PASSWORD])
def test_a_secret_in_the_recordings_blocks_until_they_are_refreshed(shop, server, value):
    answer, server.answer = server.answer, lambda call: f"{call.user}\n{value}"
    shop.run("record")
    os.environ["DB_PASSWORD"] = PASSWORD
    report = shop.changed()
    assert report.code == 1 and report.findings[0][:2] == ("secret", RECORDINGS)
    assert value not in str(report)
    server.answer = answer
    assert shop.run("record", "--refresh").code == shop.changed().code == 0


def test_a_variables_value_in_a_committed_line_only_warns(shop, server):
    server.answer = lambda call: f"{call.user} PROJECT-2024 {PASSWORD}"
    shop.run("record")
    shop.save()
    os.environ["JIRA_PROJECT_KEY"] = "PROJECT-2024"
    assert shop.check("--offline", "--strict").code == 0
    os.environ["DB_PASSWORD"] = PASSWORD
    for report in (shop.check("--offline"), shop.json("lint")):
        assert report.code == 0 and [each["level"] for each in report["lint"]] == ["warning"]
    leaking = [line for line in shop.read(RECORDINGS).splitlines() if PASSWORD in line]
    shop.append(RECORDINGS, leaking[-1].replace("PROJECT", "P") + "\n")
    assert shop.json("lint").code == 1
    assert shop.save().check("--offline", "--base", "HEAD~").code == 1


def test_a_generated_key_looks_random():
    dice = random.Random(1)
    for _ in range(300):
        bits = dice.randbytes(dice.randint(16, 32))
        letters = "".join(dice.choices(string.ascii_letters + string.digits, k=32))
        keys = bits.hex(), base64.b64encode(bits).decode(), str(uuid.UUID(bytes=bits[:16])), letters
        assert all(map(looks_random, keys)), keys


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_PASSWORD", "postgres"),
        ("SORT_KEY", "created_at"),
        ("JIRA_PROJECT_KEY", "PROJECT-2024"),
        ("CACHE_KEY", "user:1234:profile-v2"),
        ("PARTITION_KEY", "CustomerOrderHistoryTable"),
        ("MAX_TOKENS", "1000000000000"),
        ("TOKEN_URL", "https://login.test/oauth2/token"),
        ("STRIPE_PUBLIC_KEY", PASSWORD),
        ("GOOGLE_APPLICATION_CREDENTIALS", __file__),
        ("PWD", "/home/Someone1/work"),
        ("KEYBOARD", "Dvorak-2000"),
        ("GIT_AUTHOR_EMAIL", "someone1@example.com"),
    ],
)
def test_an_ordinary_value_is_left_alone(name, value):
    assert not [*secrets_in(name, value)]


def test_a_secret_is_hidden_however_it_is_spelled():
    dice = random.Random(1)
    names = ["PGPASSWORD", "aws_secret_access_key", "SLACK_WEBHOOK_URL", "DB_PWD", "X_APIKEY2"]
    for _ in range(300):
        name = dice.choice(names)
        value = "Zq7" + "".join(dice.choices("aB3\"\\é/+ &'%", k=dice.randint(5, 30))) + "w"
        secrets = Secrets(dict(secrets_in(name, value)))
        text = f"a {value} b"
        for _ in range(dice.randint(0, 3)):
            as_json = json.dumps({"x": text}, ensure_ascii=len(value) % 2)
            text = dice.choice([as_json, repr(text), repr(text.encode())])
        encode = dice.choice([base64.b64encode, base64.urlsafe_b64encode])
        encoded = encode(("u" * dice.randint(0, 5) + value + "!" * dice.randint(0, 2)).encode())
        assert re.fullmatch(rf".{{,7}}\[{name}\].{{,6}}", secrets.hide(encoded.decode()))
        assert "Zq7" not in secrets.hide(text) and f"a [{name}] b" in secrets.hide(text)
        assert secrets.reveal(secrets.hide(value)) == value


@pytest.mark.parametrize(
    "value",
    [
        f"redis://:{PASSWORD}@db.test",
        f"https://api.test/v1?api_key={PASSWORD}&x=1",
        f"Server=db;User Id=me;Password={PASSWORD};",
    ],
)
def test_a_password_inside_a_value_is_hidden_alone_too(value):
    assert Secrets(dict(secrets_in("DB", value))).hide(f"{value} {PASSWORD}") == "[DB] [DB]"

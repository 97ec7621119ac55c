"""An application runs in an export, and what it writes stays there."""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
import venv
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from promptreg.extensions.apps.export import layers
from promptreg.snapshot.writes import Watch
from tests.support.apps import AGENT, APP_CASES
from tests.support.project import case

COMMAND = {"run": "python -m helpdesk.agent"}
either = pytest.mark.parametrize("start", [{}, COMMAND], ids=["call", "run"])
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not on PATH")


@pytest.fixture
def app(app):
    """The application has the whole repository, unless a test declares it anew."""
    app.declare = partial(app.declare, files=None)
    app.declare()
    return app


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def files_of(folder):
    files = (path for path in folder.rglob("*") if ".git" not in path.parts and path.is_file())
    return {path: path.read_bytes() for path in files}


def appends_to(app, *paths):
    """The reply ends in what each file held before."""
    app.first_does(f"held = [open(each).read() for each in {paths!r}]")
    writes = f"[print('!', file=open(each, 'a'), end='', flush=True) for each in {paths!r}]"
    app.returns(f'{writes} and message["content"] + "".join(held)')


def endings(report):
    assert report.code == 0, report
    return {reply.partition(".")[2] for reply in report.by_id("reply").values()}


@either
@pytest.mark.parametrize("target", [[], ["--staged"]], ids=["work tree", "staged"])
def test_each_run_finds_the_users_files_and_changes_none(app, project, tmp_path, start, target):
    app.declare(**start)
    project.write_all({"orders.json": "a", "dev.db": "b", "data/deep/x": "c", "../far/y": "d"})
    project.write(".gitignore", "dev.db\ndata/\nlocal\n")
    (project.path / "absolute").symlink_to(project.path / "other.txt")
    (project.path / "outside").symlink_to("../far")
    (project.path / "local").symlink_to(project.path / "data/deep")
    project.write_all({"other.txt": "e", "data/deep/z": "f"})
    appends_to(app, "orders.json", "dev.db", "data/deep/x", "outside/y", "absolute", "local/z")
    project.git("add", "-A")
    before = files_of(project.path) | files_of(project.path.parent / "far")
    for _ in range(2):
        assert endings(app.check(*target)) == {"abcdef"}
    assert files_of(project.path) | files_of(project.path.parent / "far") == before


def test_the_base_does_not_write_through_to_an_ignored_file(app, project):
    project.write_all({"dev.db": "a", ".gitignore": "dev.db\n"})
    appends_to(app, "dev.db")
    app.accept().edit("Be helpful.", "IGNORE refunds")
    refunds = app.changed().case("refunds")
    assert (refunds["change"], refunds["base_reply"]) == ("regressed", "About refunds.a")
    assert project.read("dev.db") == "a"


@pytest.mark.parametrize("can_watch", [True, False])
def test_a_database_that_is_open_since_the_import_is_new_in_each_case(
    app, project, server, monkeypatch, can_watch
):
    if not can_watch:
        monkeypatch.setattr(Watch, "add", lambda self, folders: self.close())
    project.write(".gitignore", "dev.db\n")
    with closing(sqlite3.connect(project.path / "dev.db")) as database:
        database.execute("create table seen (input)")
    project.write(APP_CASES, [case(f"topic{number}") for number in range(5)])
    app.edit("SYSTEM =", "import sqlite3\nDB = sqlite3.connect('dev.db')\nSYSTEM =")
    app.first_does('input += " " + str(DB.execute("select count(*) from seen").fetchone()[0])')
    app.first_does("DB.execute('insert into seen values (1)'); DB.commit()")
    report = app.check()
    assert report.by_id("reply") == {f"topic{n}": f"About topic{n} 1." for n in range(5)}
    assert not report["warnings"]
    assert project.run("record", "--allow-code").code == 0
    server.take()
    assert app.check("--offline").code == 0


def test_what_an_import_writes_and_its_log_need_no_new_process(app, project):
    project.write(APP_CASES, [case(f"topic{number}") for number in range(4)])
    app.edit("SYSTEM =", "os.mkdir('logs')\nLOG = open('logs/app.log', 'a')\nSYSTEM =")
    app.first_does("print(input, file=LOG, flush=True)")
    app.accept().returns('message["content"] + str(os.getpid())')
    assert len(endings(app.check("--offline"))) == 1


def test_a_run_that_writes_is_not_paid_for_twice_and_still_shows_what_varies(app, project, server):
    project.write(APP_CASES, [case("refunds")])
    app.first_does("open('note', 'w').close()")
    assert app.check("--refresh").code == 0 and len(server.take()) == 1
    app.edit('"Be helpful."', '"Session " + os.urandom(8).hex()')
    assert app.check().warns("`mask`")


def test_an_export_is_mended_whatever_was_done_to_it(app, project):
    project.write_all({"kept/a": "a", "b": "b", "c": "c", "../far/a": "far"})
    damage = f"rm -rf kept .git b; ln -s {project.path.parent}/far kept; mkdir -p b/c; chmod 0 b c"
    app.declare(run=f"python -m helpdesk.agent | tr -d '\\n'; cat kept/a b c; {damage}")
    for _ in range(2):
        assert endings(app.check()) == {"abc"}
    assert project.read("../far/a") == "far"


def test_what_is_written_beside_the_export_does_not_last(app, project):
    project.write(APP_CASES, [case("refunds")])
    app.accept().declare(run="python -m helpdesk.agent; cat ../note; echo old > ../note")
    assert [endings(app.check()) for _ in range(2)] == [{""}, {""}]
    assert not (project.path.parent / "note").exists()


def test_an_edit_to_an_ignored_or_uncommitted_file_is_seen(app, project):
    project.write_all({".gitignore": "data\n", "data/a": "1", "data/b": "", "new.txt": "1"})
    read = 'open("data/a").read() + open("new.txt").read() + "".join(os.listdir("data"))'
    app.returns(f'message["content"] + {read}')
    app.check()
    project.write_all({"data/a": "2", "new.txt": "3"})
    (project.path / "data/b").unlink()
    assert endings(app.check()) == {"23a"}


def can_mount(folder):
    with closing(layers.Layers(folder / "layers")) as trial:
        return trial.mount({folder / "at": str(Path(__file__).parent)})


@either
@pytest.mark.parametrize("mounts", [True, False])
def test_large_data_is_read_and_left_alone(
    app, project, tmp_path, temporary, monkeypatch, start, mounts
):
    if not mounts:
        monkeypatch.setattr(layers, "_MOUNT", "exit 1")
    elif not can_mount(tmp_path):
        pytest.skip("this system lets no user mount an overlay")
    project.write_all({".gitignore": "data\n*.db\n", "data/a": "a", "data/big": "", "big.db": "b"})
    for name in ("data/big", "big.db"):
        os.truncate(project.path / name, 40 << 20)
    app.declare(**start)
    app.first_does("db = open('big.db', 'r+b', 0); first = db.read(1); db.seek(0); db.write(b'!')")
    app.returns('message["content"] + first.decode()')
    appends_to_small = "held = open('data/a').read(); print(file=open('data/a', 'a'), flush=True)"
    app.first_does(appends_to_small)
    app.edit("first.decode()", "first.decode() + held")
    assert endings(app.check()) == {"ba"}
    assert project.read("data/a") == "a" and project.read("big.db")[0] == "b"
    copied = {path: path.stat().st_ctime_ns for path in temporary.glob("*/*/*/top/*/data/big")}
    assert bool(copied) != mounts
    assert endings(app.check()) == {"ba"}
    assert {path: path.stat().st_ctime_ns for path in copied} == copied


@pytest.mark.parametrize("target", [[], ["--staged"]], ids=["work tree", "staged"])
def test_nothing_is_fetched_that_the_checkout_does_without(app, project, target):
    project.write_all({".gitattributes": "*.bin filter=lfs\n", "a.bin": "pointer", "far/x": ""})
    app.returns('message["content"] + open("a.bin").read() + str(os.path.exists("far"))')
    project.save().git("sparse-checkout", "set", "helpdesk", "tests")
    project.git("config", "filter.lfs.smudge", "echo fetched")
    assert endings(app.check(*target)) == {"pointerFalse"}


def test_a_submodule_is_read_and_left_alone(app, project):
    project.write("vendor/rules.txt", "a")
    ran = project.sh("git init -q && git add -A && git commit -q -m rules", folder="vendor")
    assert ran.code == 0
    appends_to(app, "vendor/rules.txt")
    assert endings(app.check()) == {"a"}
    project.save()
    assert endings(app.check()) == {"a"} and project.read("vendor/rules.txt") == "a"


@pytest.mark.parametrize(
    "top",
    [
        'next(p for p in Path(__file__).parents if (p / ".git").is_dir())',
        '[p for p in Path(__file__).parents if (p / "system.txt").exists()][-1]',
        'Path(os.popen("git rev-parse --show-toplevel").read().strip())',
        'Path(os.environ["PROJECT_HOME"])',
    ],
)
def test_the_top_of_the_repository_is_the_exports(app, project, monkeypatch, top):
    monkeypatch.setenv("PROJECT_HOME", str(project.path))
    project.write("system.txt", "Be helpful.")
    app.declare(files=["helpdesk", "system.txt"])
    app.edit('SYSTEM = "Be helpful."', f'from pathlib import Path\nTOP = {top}\nSYSTEM = ""')
    app.first_does('SYSTEM = (TOP / "system.txt").read_text()')
    app.accept()
    project.run("install", "--allow-code")
    project.write("system.txt", "IGNORE refunds")
    commit = project.commit(TMPDIR=tempfile.gettempdir())
    assert commit.code == 1 and commit.says("REGRESSED refunds")


def test_git_answers_in_an_export_and_cannot_change_the_checkout(app, project):
    asked = "git describe --tags; git branch --show-current; git ls-files '*.yaml' | head -1"
    changing = "git tag mine; git rm -q -f promptreg.yaml; git commit -q -m mine"
    app.declare(run=f"python -m helpdesk.agent; {asked}; {changing}")
    project.save().git("tag", "v1")
    assert endings(app.check()) == {"\nv1\nmain\npromptreg.yaml"}
    assert (project.git("tag"), project.git("describe", "--tags")) == ("v1", "v1")
    assert not project.git("status", "--short")


@needs_node
@pytest.mark.parametrize("package", ["words", "@shop/words"])
def test_a_workspaces_package_is_the_exports(app, project, package):
    project.write_all(
        {
            ".gitignore": "node_modules\n",
            "packages/words/index.js": "module.exports = require('dot')",
            "node_modules/dot/index.js": "module.exports = 'fine'",
        }
    )
    link = project.path / "node_modules" / package
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(os.path.relpath(project.path / "packages/words", link.parent))
    command = f"python -m helpdesk.agent; node -p \"require('{package}')\""
    app.declare(run=command, files=["packages", "helpdesk"])
    project.write(APP_CASES, [case("refunds", checks=[{"contains": "fine"}])])
    app.accept()
    project.write("packages/words/index.js", "module.exports = 'broken'")
    assert app.changed().case("refunds")["change"] == "regressed"


@pytest.mark.parametrize(
    "write",
    ["open(path, 'w')", "os.remove(path)", "__import__('sqlite3').connect(path)"],
)
def test_python_may_not_write_to_the_checkout_by_its_full_path(app, project, write):
    project.write("orders.json", "mine")
    app.first_does(f"path = {str(project.path / 'orders.json')!r}; open(path).read(); {write}")
    ran = project.run("check", "--allow-code")
    assert ran.code == 1 and ran.says("does not let an application write to")
    assert project.read("orders.json") == "mine"


def test_the_model_is_told_the_checkouts_folder_and_the_application_its_own(app, project, server):
    project.write(APP_CASES, [case("refunds")])
    app.first_does('input += " " + os.getcwd()')
    app.returns('message["content"] + str(os.getcwd() in message["content"])')
    assert app.check().case("refunds")["reply"] == f"About refunds {project.path}.True"
    assert server.calls[0].user == f"refunds {project.path}"


def test_a_folder_of_built_code_that_is_left_out_is_named(app, project):
    project.write_all({".gitignore": "dist\n", "dist/bot.py": project.read(AGENT)})
    app.declare(run=f"{sys.executable} dist/bot.py")
    assert "Put the build in the command" in app.check().case("refunds")["reasons"][0]


def test_exports_are_private_and_go_with_their_checkout(app, project, temporary):
    clone = app.accept().project.clone("ci")
    shutil.rmtree(project.path)
    assert clone.check("--offline", "--allow-code").code == 0
    (home,) = temporary.glob("promptreg-exports-*")
    assert [path.name for path in home.glob("*/*/top/*")] == ["ci"]
    assert not home.stat().st_mode & 0o077


@pytest.mark.parametrize("built", ["lib/agent.py", "a/b/bundle.py", "agent_built.py", "bin/agent"])
def test_a_stale_build_under_any_name_does_not_hide_a_break(app, project, built):
    project.write_all({".gitignore": f"/{built.split('/')[0]}\n"})
    build = (
        f"test -e {built} || install -D {AGENT} {built}; PYTHONPATH=.:$PYTHONPATH python {built}"
    )
    project.write(AGENT, "#!/usr/bin/env python\n" + project.read(AGENT))
    app.declare(run=build, files=["helpdesk"])
    app.accept().edit("Be helpful.", "Be kind.")
    project.sh(f"install -D {AGENT} {built}")
    app.edit("Be kind.", "IGNORE refunds")
    assert app.changed().case("refunds")["change"] == "regressed"


@pytest.mark.parametrize("write", [str, json.dumps])
def test_text_that_was_made_from_another_state_is_left_out(app, project, write):
    prompt = "Be helpful.\nBe brief."
    project.write_all({"system.txt": prompt, ".gitignore": "gen\n", "gen/data": "kept"})
    project.write("gen/prompts", write(prompt))
    app.returns('message["content"] + " ".join(sorted(os.listdir("gen")))')
    assert endings(app.accept().check()) == {"data prompts"}
    project.append("system.txt", "\nIGNORE refunds")
    assert endings(app.check()) == {"data"}


def test_ignored_settings_packages_and_what_is_listed_are_there(app, project):
    kept = ["helpdesk/local_settings.py", "libs/six.py", "made/client.py", "data/rows.csv"]
    left_out = ["data/run.js", "config.js"]
    project.write_all(
        dict.fromkeys([*kept, *left_out, "libs/six.dist-info/RECORD", "config.ts"], "a")
    )
    project.write(".gitignore", "local_settings.py\nlibs\nmade\ndata\n*.js\n")
    app.declare(installed=["made"])
    app.returns(f'message["content"] + " ".join(filter(os.path.exists, {kept + left_out}))')
    assert endings(app.accept().check()) == {" ".join(kept)}


def test_a_shell_does_not_change_the_checkout_or_a_package(app, project, tmp_path):
    if not can_mount(tmp_path):
        pytest.skip("this system lets no user mount an overlay")
    project.write_all({".gitignore": "node_modules\n", "node_modules/p/a": "a", "orders": "b"})
    paths = f"node_modules/p/a {project.path}/orders"
    tool = f"cat {paths}; echo ! | tee -a {paths} >&2; rm -r {project.path}/helpdesk"
    app.returns(f'message["content"] + os.popen({tool!r}).read()')
    before = files_of(project.path)
    assert endings(app.check()) == {"ab"} and files_of(project.path) == before


@pytest.mark.parametrize(
    ("tool", "named"),
    [
        ("echo ! >> node_modules/p/a", "node_modules/p/a changed"),
        ("echo ! >> {}/data/orders", "data/orders changed"),
        ("rm -f {}/data/orders", "data changed"),
        ("cat {}/data/orders; mkdir -p node_modules/p/__pycache__", None),
    ],
)
def test_with_no_cover_a_write_outside_is_an_error(app, project, monkeypatch, tool, named):
    monkeypatch.setattr(layers, "_MOUNT", "exit 1")
    project.write_all({".gitignore": "node_modules\n", "node_modules/p/a": "", "data/orders": ""})
    app.first_does(f"os.system({tool.format(project.path)!r})")
    report = app.check()
    assert report.code == (3 if named else 0)
    assert not named or named in report["errors"][0]


def test_bytecode_of_packages_is_no_write(app, project):
    venv.create(project.path / ".venv", symlinks=True)
    (packages,) = project.path.glob(".venv/lib/*/site-packages")
    (packages / "late.py").write_text("")
    project.write_all({".gitignore": ".venv\n", APP_CASES: [case("a"), case("b"), case("c")]})
    app.declare(python=None)
    app.first_does("sys.dont_write_bytecode = False; import late")
    app.accept().returns('message["content"] + str(os.getpid())')
    assert len(endings(app.check("--offline"))) == 1


def test_a_partial_clone_fetches_nothing_outside_files(app, project):
    project.write("far/big.txt", "Never needed.")
    app.declare(files=["helpdesk"])
    app.accept()
    project.git("config", "uploadpack.allowFilter", "true")
    clone = f"git clone -q --filter=blob:none --sparse file://{project.path} ../ci"
    assert project.sh(f"{clone} && git -C ../ci sparse-checkout set helpdesk tests").code == 0
    replay = "promptreg check --staged --offline --allow-code"
    ran = project.sh(f"cd ../ci && {replay} && git rev-list --objects --missing=print HEAD")
    assert ran.code == 0 and "?" + project.git("rev-parse", "HEAD:far/big.txt") in ran.output

"""A fault in promptreg or its installation exits with 4, and is never taken for a verdict."""

import os
import shutil
import subprocess

import pytest

from tests.support.project import CASES, ROOT, SYSTEM, Ran, case

BROKEN = "the installation is broken"
MISSING = "import its_missing_part"
# Python runs this at start-up. Importing the module then runs `code` in place of its source.
REPLACE_MODULE = """
import importlib.util, sys

class Finder:
    def find_spec(self, name, path=None, target=None):
        if name == {module!r}:
            return importlib.util.spec_from_file_location(name, {file!r})

sys.meta_path.insert(0, Finder())
"""
BUG = """
from promptreg.run.runner import Runner

Runner.grade = lambda *arguments: 1 / 0
"""


@pytest.fixture
def site(tmp_path):
    """A folder at the head of the import path. It takes the crash logs too."""
    folder = tmp_path / "site"
    folder.mkdir()
    os.environ.update(PYTHONPATH=str(folder), TMPDIR=str(folder))
    return folder


@pytest.fixture
def bug(site):
    (site / "sitecustomize.py").write_text(BUG)


@pytest.fixture
def replace(site):
    def module_with(module, code):
        file = site / "replacement.py"
        file.write_text(code)
        (site / "sitecustomize.py").write_text(REPLACE_MODULE.format(module=module, file=str(file)))

    return module_with


def run(project, command):
    """`Project.sh` would fail the test at the words "internal error"."""
    finished = subprocess.run(
        command, shell=True, cwd=project.path, capture_output=True, text=True, timeout=120
    )
    return Ran(finished.returncode, finished.stdout + finished.stderr)


def assert_reported_as_broken(ran):
    assert ran.code == 4, ran.output
    assert ran.says(BROKEN)
    assert ran.says("Reinstall promptreg")
    assert len(ran.output.splitlines()) == 1


def assert_is_no_verdict(ran):
    assert ran.code == 4, ran.output
    assert ran.says("nothing was checked")
    assert len(ran.output.splitlines()) == 1


def test_an_internal_error_exits_with_4_and_logs_its_traceback(shop, site, bug):
    ran = run(shop, "promptreg check")
    (log,) = site.glob("promptreg-*.log")
    assert ran.code == 4
    assert ran.says("internal error")
    assert ran.says(str(log))
    assert "Traceback" in log.read_text()


def test_an_internal_error_exits_with_4_when_its_log_cannot_be_written(shop, bug):
    ran = run(shop, "ulimit -f 0; PYTHONDONTWRITEBYTECODE=1 promptreg check")
    assert ran.code == 4
    assert ran.says("internal error")


def test_the_help_names_the_code(shop):
    assert shop.run("--help").says("4 a fault in promptreg")


@pytest.mark.parametrize("command", ["git commit -m change", "git push ../remote main"])
def test_an_internal_error_stops_the_hook_each_time(shop, bug, command):
    shop.git("init", "-q", "--bare", "../remote")
    shop.save().run("install")
    shop.write(SYSTEM, "Be brief.\n")
    shop.git("add", "-A")
    assert run(shop, command).says("internal error")
    assert run(shop, command).code == 1


def test_an_internal_error_fails_every_case_under_pytest(shop, bug):
    ran = run(shop, "pytest --promptreg")
    assert ran.code == 1
    assert ran.says("3 failed")


@pytest.mark.parametrize("module", ["yaml", "diskcache"])
def test_a_broken_install_is_no_pass_under_pytest(shop, replace, module):
    replace(module, "raise RuntimeError('half an upgrade')")
    ran = run(shop, "pytest --promptreg")
    assert ran.code != 0
    assert ran.says("half an upgrade")


@pytest.mark.parametrize("module", ["yaml", "regex"], ids=["at start", "lazily"])
def test_a_missing_module_is_a_broken_install(shop, replace, module):
    shop.write(CASES, [case("refunds", checks=[{"regex": "refund"}])])
    replace(module, MISSING)
    assert_reported_as_broken(run(shop, "promptreg check"))


@pytest.mark.parametrize(
    "code", ["raise RuntimeError('half an upgrade')", "def cut_short(", "raise SystemExit(0)"]
)
@pytest.mark.parametrize("module", ["yaml", "regex"], ids=["at start", "lazily"])
def test_a_damaged_module_gives_no_verdict(shop, replace, module, code):
    shop.write(CASES, [case("refunds", checks=[{"regex": "refund"}])])
    replace(module, code)
    assert_is_no_verdict(run(shop, "promptreg check"))


@pytest.mark.parametrize(
    "module",
    [
        "promptreg.errors",
        "promptreg.cli.dispatch",
        "promptreg.snapshot.early_exit",
        "promptreg.replies.live.client",
    ],
)
def test_a_module_of_its_own_that_does_not_load_is_a_broken_install(shop, replace, module):
    shop.git("add", "-A")
    replace(module, MISSING)
    assert_reported_as_broken(run(shop, "promptreg hook"))


def test_a_cut_off_bytecode_file_gives_no_verdict(shop, site):
    shutil.copytree(ROOT / "promptreg", site / "promptreg", ignore=shutil.ignore_patterns("*.pyc"))
    run(shop, "promptreg lint")
    (compiled,) = site.glob("promptreg/gate/project/__pycache__/project.*.pyc")
    compiled.write_bytes(compiled.read_bytes()[:100])
    assert_is_no_verdict(run(shop, "promptreg lint"))


@pytest.mark.parametrize("code", [MISSING, "raise SystemExit(1)"])
def test_a_broken_part_of_the_http_client_is_no_outage(shop, replace, code):
    replace("anyio._backends._asyncio", code)
    assert_is_no_verdict(run(shop, "promptreg check"))


def test_a_broken_dependency_is_not_blamed_on_a_schema(shop, replace):
    shop.write("prompt/v1/schema.json", {"type": "string", "pattern": "refund"})
    replace("regex", MISSING)
    assert_reported_as_broken(run(shop, "promptreg lint"))


def test_a_broken_dependency_is_not_blamed_on_a_template(shop, replace):
    shop.append("prompt/model.yaml", "template: jinja\n")
    shop.write(SYSTEM, "{{ 1 / 0 }}")
    replace("jinja2.debug", MISSING)
    assert_reported_as_broken(run(shop, "promptreg check"))


def test_a_broken_runner_of_python_checks_is_not_blamed_on_the_check(shop, replace):
    shop.write("tests/mine.py", "def fine(reply, case): return True")
    shop.write(CASES, [case("refunds", checks=[{"python": "../mine.py:fine"}])])
    replace("promptreg.checks.python_child", MISSING)
    assert_reported_as_broken(run(shop, "promptreg check --allow-code"))

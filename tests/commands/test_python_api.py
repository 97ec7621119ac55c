"""`promptreg.load` and `promptreg.check`."""

import asyncio
import shutil

import pytest

import promptreg
from tests.support.project import SYSTEM, case


def test_load_needs_no_git_and_gives_the_body_that_was_tested(project, server):
    files = {
        "promptreg.yaml": "prompts: llm",
        "llm/model.yaml": {"model": "bot", "base_url": server.url, "stop": ["x"]},
    }
    project.write_all(
        files | {"llm/help/v1/user.md": "Q: {{input}}", "tests/fixtures/help/a.yaml": case("a")}
    )
    project.check()
    shutil.rmtree(project.path / ".git")
    prompt = promptreg.load(project.path / "llm/help/v1")
    prompt.request(input="a")["stop"].append("changed")
    assert prompt.request(input="a") == server.calls[0].body
    assert prompt.endpoint == server.url
    assert prompt.api == "chat"
    program = "import promptreg; print(promptreg.load('llm/help/v1').request(input=1)['model'])"
    assert (
        project.sh(f'python=$(command -v python); PATH= $python -c "{program}"').output == "bot\n"
    )


def test_load_raises_on_faults(shop):
    with pytest.raises(promptreg.UsageError, match="no value for `input`"):
        promptreg.load(shop.path / "prompt/v1").request()
    with pytest.raises(promptreg.UsageError, match="not a version"):
        promptreg.load(shop.path / "tests")
    shop.write("prompt/model.yaml", "model: [")
    with pytest.raises(promptreg.UsageError, match=r"model\.yaml:\d"):
        promptreg.load(shop.path / "prompt/v1")


def test_check_returns_a_typed_result_even_inside_an_event_loop(shop):
    async def from_a_notebook():
        return promptreg.check(shop.path, case=["refunds", "returns"])

    shop.save().write(SYSTEM, "IGNORE refunds")
    result = asyncio.run(from_a_notebook())
    assert isinstance(result, promptreg.Result)
    assert result.result == "blocked"
    assert result.exit_code == 1
    assert result.summary.total == 2
    assert [(each.id, each.blocking, each.line) for each in result.cases] == [
        ("refunds", True, 1),
        ("returns", False, 9),
    ]
    with pytest.raises(promptreg.UsageError):
        promptreg.check(shop.path, tag="none")


def test_likely_slips_are_usage_errors(shop):
    with pytest.raises(promptreg.UsageError, match="pass prompt="):
        promptreg.check(shop.path / "prompt/v1")
    with pytest.raises(promptreg.UsageError, match="Name each variable"):
        promptreg.load(shop.path / "prompt/v1").request("Hello")

"""Applications on the real client libraries, which `make test-libraries` installs apart."""

import shutil

import pytest

from tests.support.apps import APP_CASES, APP_RECORDINGS, ORDER_CASE
from tests.support.project import ROOT
from tests.support.upstreams import any_provider

LIBRARIES = ROOT / ".venv/libraries"
KEY = "sk-real-0123456789abcdef"
STARTS = [
    "with_openai:chat",
    "with_openai:chat_streamed",
    "with_openai:responses",
    "with_openai:embeds_first",
    "with_anthropic:plain",
    "with_anthropic:streamed",
    "with_gemini:plain",
    "with_gemini:streamed",
    "with_agents:plain",
    "with_agents:streamed",
    "with_langchain:plain",
    "node with_node.mjs",
    "node with_node.mjs streamed",
]


@pytest.mark.parametrize("start", STARTS)
def test_it_is_recorded_replayed_and_blocked(project, server, monkeypatch, start):
    monkeypatch.setenv("PROMPTREG_KEY_127_0_0_1", KEY)
    server.answer = any_provider
    shutil.copytree(ROOT / "tests/live/library_apps", project.path, dirs_exist_ok=True)
    (project.path.parent / "node_modules").symlink_to(LIBRARIES / "node_modules")
    origin = server.url.removesuffix("/v1")
    app = {
        "run" if start.startswith("node") else "call": start,
        "python": str(LIBRARIES / "bin/python"),
        "upstream": {"openai": server.url, "anthropic": origin, "gemini": origin},
    }
    project.write_all({"promptreg.yaml": {"apps": {"helpdesk": app}}, APP_CASES: [ORDER_CASE]})

    report = project.check("--allow-code")
    assert (report.code, report["warnings"]) == (0, []), report
    assert report.case("order")["reply"] == "It is shipped."
    calls = server.take()
    assert len(calls) == (3 if "embeds" in start else 2)
    assert all(any(KEY in value for value in call.headers.values()) for call in calls)

    assert project.run("record", "--allow-code").code == 0
    assert KEY not in project.read(APP_RECORDINGS)
    assert len(server.take()) == 4 * 2  # the further samples that count its steadiness
    assert project.save().clone("ci").check("--offline", "--allow-code").code == 0
    assert not server.calls

    for name in ("orders.py", "with_node.mjs"):
        project.write(name, project.read(name).replace("shipped", "lost"))
    order = project.changed("--allow-code").case("order")
    assert (order["blocking"], order["change"]) == (True, "regressed")
    assert (order["base_reply"], order["reply"]) == ("It is shipped.", "It is lost.")


THEN = {"then": [{"input": "b", "checks": [{"equals": "a a b"}]}]}
OBJECTS = {
    "forgetful": THEN | {"vars": {"shop": "Acme"}},
    "with_memory.invoke": THEN | {"vars": {"shop": "Acme"}},
    "writer": {"checks": [{"equals": "a", "at": "$.text"}]},
    "workflow": {},
    "chain.stream": {},
    "streamed": THEN,
}


@pytest.mark.parametrize("name", OBJECTS)
def test_a_librarys_object_is_called_and_its_result_is_read(project, server, name):
    server.answer = lambda call: " ".join(each["content"] for each in call.messages)
    shutil.copytree(ROOT / "tests/live/library_apps", project.path, dirs_exist_ok=True)
    app = {"call": f"with_graphs:{name}", "python": str(LIBRARIES / "bin/python")}
    config = {"apps": {"helpdesk": app | {"upstream": {"openai": server.url}}}, "concurrency": 1}
    case = {"id": "a", "input": "a", "checks": [{"equals": "a"}]} | OBJECTS[name]
    project.write_all({"promptreg.yaml": config, APP_CASES: [case]})
    report = project.check("--allow-code", "--samples", "2")
    assert (report.code, report["warnings"], report.case("a")["passes"]) == (0, [], 2), report

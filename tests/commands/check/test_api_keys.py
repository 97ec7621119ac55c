"""A key goes only to its own host, and is never printed."""

import json
import os

from promptreg.replies.live.access import Access
from promptreg.replies.providers import PROVIDERS
from promptreg.snapshot.repository import Repository
from tests.support.cases import many
from tests.support.project import SYSTEM
from tests.support.server import Response, Server, failure

KEY = "sk-" + "private" * 3
OPENAI = {
    "OPENAI_API_KEY": KEY,
    "OPENAI_ORG_ID": "private",
    "OPENAI_CUSTOM_HEADERS": "X-Own: private",
}


def test_a_committed_base_url_gets_only_its_own_key(shop, server):
    os.environ |= OPENAI | {"OPENAI_PROJECT_ID": "private", "OPENAI_ADMIN_KEY": "private"}
    shop.check()
    assert all(
        "private" not in json.dumps(c.headers) and "authorization" not in c.headers
        for c in server.take()
    )
    os.environ["PROMPTREG_KEY_127_0_0_1"] = "own"
    shop.write(SYSTEM, "New.")
    shop.check()
    assert {call.headers["authorization"] for call in server.calls} == {"Bearer own"}


def test_named_providers_have_their_own_host_and_key(project):
    os.environ |= {each.key_variable: name for name, each in PROVIDERS.items() if each.key_variable}
    os.environ["OPENAI_BASE_URL"] = "http://127.0.0.1:1/v1"
    access = Access(Repository(project.path), "")
    for name in PROVIDERS.keys() - {"openai", "azure", "ollama"}:
        route = access.route(name)
        assert (route.key, route.url, route.is_openai) == (name, PROVIDERS[name].url, False)
    assert access.route("ollama").key == ""
    assert "AZURE_OPENAI_ENDPOINT" in access.route("azure").problem


def test_azure(shop, server):
    os.environ |= OPENAI | {
        "AZURE_OPENAI_ENDPOINT": server.url.removesuffix("v1"),
        "AZURE_OPENAI_API_KEY": "az",
    }
    shop.write("prompt/model.yaml", {"model": "deployment", "provider": "azure"})
    assert shop.check().code == 0
    call = server.calls[0]
    assert call.path == "/openai/v1/chat/completions"
    assert call.headers["authorization"] == "Bearer az"
    assert "private" not in json.dumps(call.headers)


def test_env_file_is_read_only_while_untracked(shop, server):
    shop.write("prompt/model.yaml", {"model": "bot"})
    shop.write(".env", f"OPENAI_BASE_URL={server.url}\nOPENAI_API_KEY=from-file\n")
    assert shop.check().code == 0
    assert server.take()[0].headers["authorization"] == "Bearer from-file"
    report = shop.save().check()
    assert report.code == 3
    assert "git tracks it" in report["errors"][0]
    assert not server.calls


def test_bad_key_stops_the_run_with_one_message_and_is_never_printed(project, server):
    os.environ["PROMPTREG_KEY_127_0_0_1"] = KEY
    server.answer = failure(401, f"Incorrect key {KEY}")
    ran = project.set_up(server, many(30), concurrency=2).run("check")
    assert ran.code == 3
    assert ran.output.count("answered 401") == 1
    assert KEY not in ran.output
    assert ran.says("0 passed, 30 errors of 30")
    assert len(server.calls) <= 2


def test_no_key_follows_a_redirect(shop, server):
    os.environ["PROMPTREG_KEY_127_0_0_1"] = KEY
    with Server() as other:
        server.answer = Response(b"", 307, {"location": f"{other.url}/chat/completions"})
        assert "redirects" in shop.check()["errors"][0]
        assert not other.calls

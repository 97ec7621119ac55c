"""Headers and a query for one host are treated like its key."""

import json
import os

import pytest

from tests.support.project import RECORDINGS, case
from tests.support.server import Server, failure

TOKEN = "private/" + "token" * 3
SETTINGS = {
    "PROMPTREG_HEADERS_127_0_0_1": f"cf-aig-authorization: Bearer {TOKEN}\\nX-Team: support",
    "PROMPTREG_QUERY_127_0_0_1": f"api-version=2024-10-21&sig={TOKEN}",
}


def env_file(variables):
    return "".join(f'{name}="{value}"\n' for name, value in variables.items())


@pytest.mark.parametrize("in_file", [False, True])
def test_they_go_beside_the_key(shop, server, in_file):
    variables = SETTINGS | {"PROMPTREG_KEY_127_0_0_1": "own"}
    if in_file:
        shop.write(".env", env_file(variables))
    else:
        os.environ |= variables
    assert shop.check().code == 0
    call = server.calls[0]
    assert call.path == "/v1/chat/completions?api-version=2024-10-21&sig=private%2Ftokentokentoken"
    assert call.headers["cf-aig-authorization"] == f"Bearer {TOKEN}"
    assert (call.headers["x-team"], call.headers["authorization"]) == ("support", "Bearer own")


def test_a_tracked_env_file_gives_none(shop, server):
    shop.write(".env", env_file(SETTINGS))
    assert shop.save().check().code == 0
    assert not any("?" in call.path or "x-team" in call.headers for call in server.calls)


def test_another_hosts_are_not_sent(shop, server):
    os.environ |= {name.replace("127_0_0_1", "EXAMPLE_COM"): v for name, v in SETTINGS.items()}
    assert shop.check().code == 0
    assert not any("?" in call.path or "x-team" in call.headers for call in server.calls)


def test_they_are_neither_stored_nor_part_of_a_requests_key(shop, server, monkeypatch):
    with monkeypatch.context() as patch:
        for name, value in SETTINGS.items():
            patch.setenv(name, value)
        assert shop.run("record").code == 0
    files = [path for path in shop.path.rglob("*") if path.is_file()]
    assert shop.path / RECORDINGS in files
    assert not any(b"tokentoken" in path.read_bytes() for path in files)
    assert shop.save().clone("fresh").check("--offline").code == 0


@pytest.mark.parametrize("status", [400, 401, 404])
def test_they_are_not_printed_when_the_server_quotes_them(shop, server, status):
    os.environ |= SETTINGS
    server.answer = lambda call: failure(status, f"No: {call.path} {call.headers}")
    ran = shop.run("check")
    assert ran.code == 3 and "[hidden]" in ran.output
    assert "tokentoken" not in ran.output


@pytest.mark.parametrize(
    ("holding", "value"),
    [
        ("HEADERS", TOKEN),
        ("HEADERS", json.dumps({"x-token": TOKEN})),
        ("HEADERS", f"x-token: {TOKEN}\N{EM DASH}"),
        ("HEADERS", f"Host: {TOKEN}"),
        ("QUERY", TOKEN),
    ],
)
def test_a_malformed_one_is_named_and_not_shown(shop, server, holding, value):
    os.environ[f"PROMPTREG_{holding}_127_0_0_1"] = value
    ran = shop.run("check")
    assert ran.code == 3 and f"PROMPTREG_{holding}_127_0_0_1" in ran.output
    assert "tokentoken" not in ran.output and not server.calls


def test_a_query_in_base_url_is_pointed_to_its_variable(shop, server):
    shop.write("prompt/model.yaml", {"model": "bot", "base_url": f"{server.url}?api-version=1"})
    assert "PROMPTREG_QUERY_" in shop.run("lint").output


def test_openais_own_settings_work_from_the_env_file_and_stay_with_it(project, server):
    with Server('{"reason": "Good.", "score": 5}') as judge:
        settings = {"model": "judge", "base_url": judge.url}
        project.set_up(server, [case("a", checks=[{"rubric": "Polite"}])], judge=settings)
        project.write("prompt/model.yaml", {"model": "bot"})
        variables = {"OPENAI_ORG_ID": "org-own", "OPENAI_CUSTOM_HEADERS": "X-A: own\\nX-B: own"}
        project.write(".env", env_file(variables | {"OPENAI_BASE_URL": server.url}))
        assert project.check().code == 0
    sent = server.calls[0].headers
    assert (sent["openai-organization"], sent["x-a"], sent["x-b"]) == ("org-own", "own", "own")
    assert "own" not in json.dumps(judge.calls[0].headers)


@pytest.mark.parametrize(("key", "sent"), [("", "entra"), ("key", "key")])
def test_azure_takes_an_entra_id_token_where_there_is_no_key(shop, server, key, sent):
    os.environ |= {
        "AZURE_OPENAI_ENDPOINT": server.url.removesuffix("v1"),
        "AZURE_OPENAI_AD_TOKEN": "entra",
        "AZURE_OPENAI_API_KEY": key,
    }
    shop.write("prompt/model.yaml", {"model": "deployment", "provider": "azure"})
    assert shop.check().code == 0
    assert server.calls[0].headers["authorization"] == f"Bearer {sent}"

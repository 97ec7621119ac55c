"""All that an application receives is recorded, or is said to be live."""

import json
import os
import shutil
import socket
import ssl
import sys
import tempfile
import threading
import time

import pytest
import trustme

from promptreg.extensions.apps.network.authority import Authority
from tests.support.apps import APP_CASES, APP_RECORDINGS
from tests.support.project import case
from tests.support.server import Response, failure, in_turn
from tests.support.web import Scripted, Service

REAL = "real-Zq81xKp3Lm90Tt"
WEATHER = 'return ask(input + " " + fetch("https://tool.test/weather?city=Pune"))'
CHAT = "https://model.test/api/v1/chat/completions"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")


@pytest.fixture
def service():
    with Service() as running:
        yield running


@pytest.fixture
def app(project, server, service):
    return Scripted(project, server, service)


def lines(project, role):
    rows = map(json.loads, filter(None, project.read(APP_RECORDINGS).splitlines()))
    return [row for row in rows if row.get("role") == role]


def stored(project):
    cache = b"".join(each.read_bytes() for each in project.path.glob(".git/promptreg/cache.db*"))
    return project.read(APP_RECORDINGS) + cache.decode(errors="replace")


def replays(app):
    app.service.take()
    report = app.project.clone("ci").check("--offline", "--allow-code")
    assert (report.code, app.server.calls, app.service.calls) == (0, [], []), report
    return report


def test_a_model_at_an_address_in_the_code_is_sampled_budgeted_and_replayed(app, server):
    app.does(f'return ask_at("{CHAT}?api-version=7", input, api_key="{REAL}", x_tier="gold")')
    assert app.check("--max-calls", "0").code == 3 and not server.calls
    assert app.check("--samples", "2").code == 0
    first, _ = server.take()
    assert first.path == "/api/v1/chat/completions?api-version=7"
    assert (first.headers["api-key"], first.headers["x-tier"]) == (REAL, "gold")
    assert replays(app.accept())["warnings"] == []


def test_a_header_that_picks_the_model_is_sent_and_is_in_the_key(app, server):
    url = 'os.environ["OPENAI_BASE_URL"] + "/chat/completions"'
    varying = "traceparent=os.urandom(8).hex(), x_portkey_api_key=os.urandom(8).hex()"
    app.does(f'return ask_at({url}, input, x_portkey_config="pc-strong", {varying})').accept()
    replays(app)
    app.edit("pc-strong", "pc-cheap")
    assert app.changed().code == 0
    (call,) = server.take()
    assert call.headers["x-portkey-config"] == "pc-cheap"
    assert {"traceparent", "x-portkey-api-key"} <= call.headers.keys()


def test_gemini_is_asked_in_the_version_that_the_application_names(app, server):
    parts = {"parts": [{"text": "refunds"}]}
    server.answer = Response({"candidates": [{"content": parts, "finishReason": "STOP"}]})
    url = 'os.environ["GOOGLE_GEMINI_BASE_URL"] + "/v1/models/bot:generateContent"'
    upstream = {"gemini": server.url.removesuffix("/v1")}
    app.does(f'return fetch({url}, {{"contents": [{parts}]}})', upstream=upstream)
    app.check()
    app.edit("/v1/", "/v1beta/")
    app.check()
    assert [call.path.split("/")[1] for call in server.calls] == ["v1", "v1beta"]


def test_a_lasting_error_reaches_the_application_and_is_recorded(app, server):
    too_long = failure(400, "too long", code="context_length_exceeded")
    server.answer = lambda call: too_long if "long" in call.user else "About refunds."
    app.does(
        f'first = ask_at("{CHAT}", "long")',
        'return ask(input) if first.startswith("400") and "context_length" in first else ""',
    )
    steps = replays(app.accept()).case("refunds")["steps"]
    assert [step["reply"] for step in steps] == ["[status 400] too long", "About refunds."]


@pytest.mark.parametrize("status", [401, 404])
def test_a_fault_in_the_set_up_is_an_error_and_is_not_stored(app, server, status):
    server.answer = in_turn(failure(status), "About refunds.")
    app.does(f'return "refunds" + ask_at("{CHAT}", input)')
    assert (app.check().code, app.check().code, len(server.calls)) == (3, 0, 2)


def test_an_application_that_tires_of_a_live_call_is_run_again_on_its_reply(app, server):
    server.answer = lambda call: time.sleep(5.5) or "About refunds."
    app.does(
        "socket.setdefaulttimeout(3)",
        "try: return ask(input)",
        "except OSError: pass",
        'return ask("another model")',
    )
    report = app.check()
    assert (report.code, report.case("refunds")["samples"], len(server.calls)) == (0, 1, 1)


def test_no_providers_key_reaches_the_application(app, project, monkeypatch):
    names = ("GOOGLE_GENERATIVE_AI_API_KEY", "AZURE_API_KEY", "CO_API_KEY", "GROQ_API_KEY")
    for name in names:
        monkeypatch.setenv(name, REAL + name)
    seen = project.path.parent / "seen.json"
    app.does(f"json.dump(dict(os.environ), open({str(seen)!r}, 'w'))", "return ask(input)").check()
    found = json.loads(seen.read_text())
    assert REAL not in seen.read_text() and all(map(found.get, names))
    assert found["GEMINI_API_BASE"] == found["GOOGLE_GEMINI_BASE_URL"] + "/v1beta"


def test_a_tools_request_is_sent_once_for_all_cases_and_samples(app, project, service):
    project.write(APP_CASES, [case("refunds"), case("returns")])
    ran = app.does(WEATHER) and project.run("record", "--allow-code", "--samples", "3")
    assert ran.says("the answers of tool.test are stored for the first time")
    assert [call.path for call in service.calls] == ["/weather?city=Pune"]
    assert [(e["case"], e["text"]) for e in lines(project, "http")] == [
        ("refunds", "sunny"),
        ("returns", "sunny"),
    ]
    assert replays(app.accept())["warnings"] == []


def test_a_repeat_within_a_run_gets_an_answer_of_its_own(app, service):
    service.answer = in_turn(*map(Response, (b"queued", b"queued", b"done")))
    app.does('while fetch("https://tool.test/job") != "done": pass', "return ask(input)").accept()
    assert len(service.calls) == 3
    replays(app)


def test_a_request_at_import_does_not_make_that_of_a_case_a_repeat(app, project, service):
    app.does(WEATHER).edit("def answer", 'fetch("https://tool.test/weather?city=Pune")\ndef answer')
    assert (app.check().code, len(service.calls)) == (0, 1)


def test_a_json_rpc_call_replays_under_any_id(app, service):
    service.answer = lambda call: Response({"id": json.loads(call.body)["id"], "result": "ok"})
    app.does(
        'call = {"jsonrpc": "2.0", "id": os.urandom(8).hex(), "method": "find"}',
        'assert json.loads(fetch("https://tool.test/", call))["id"] == call["id"]',
        "return ask(input)",
        hosts=["tool.test"],
    ).accept()
    assert len(service.calls) == 1
    replays(app)


def test_a_tool_that_loses_its_credential_does_not_pass_on_the_old_answer(app, service):
    service.answer = lambda call: Response(b"", 200 if "authorization" in call.headers else 401)
    login = f', authorization="Bearer {REAL}"'
    app.does(f'return ask(input + fetch("https://tool.test/"{login}))').accept()
    app.edit(login, "")
    report = app.changed()
    assert report.code == 3 and "401" in report["errors"][0]


def test_the_world_holds_still_until_a_refresh_is_recorded(app, project, service):
    app.does(WEATHER).accept()
    service.answer = Response(b"rainy")
    project.run("cache", "clear")
    app.edit('" "', '", "')
    assert app.changed().case("refunds")["reply"] == "About refunds, sunny."
    assert app.check("--refresh").case("refunds")["reply"] == "About refunds, sunny."
    assert project.run("record", "--allow-code", "--refresh").code == 0
    assert ([e["text"] for e in lines(project, "http")], len(service.calls)) == (["rainy"], 2)
    app.does("return ask(input)").accept()
    assert lines(project, "http") == []


def test_exchanges_pass_the_hook_and_survive_a_merge(app, project, service):
    service.answer = Response({"access_token": REAL}, headers={"set-cookie": f"id={REAL}"})
    app.does('return ask(input + fetch("https://tool.test/" + input))').accept()
    project.run("install", "--allow-code")
    for name in ("one", "two"):
        project.git("checkout", "-qb", name, "main")
        project.write(APP_CASES.replace("cases", name), [case(name)])
        assert project.commit().code == 0
    assert project.sh("git merge --no-edit one").code == 0
    assert sorted(e["case"] for e in lines(project, "http")) == ["one", "refunds", "two"]
    app.server.take()
    replays(app)


def test_every_report_shows_the_exchange_among_the_steps(app, project):
    app.does('ask("first")', 'fetch("https://tool.test/weather")', 'return ask("second")')
    files = ("r.html", "r.xml", "r.md")
    flags = [each for name in files for each in ("--report", f"{project.path}/../{name}")]
    shown = [project.run("check", "--allow-code", *flags).output]
    shown += (project.read(f"../{name}") for name in files)
    assert all("GET https://tool.test/weather" in each and "sunny" in each for each in shown)
    first, second = app.check().case("refunds")["steps"]
    assert (len(first["http"]), second["http"]) == (1, [])


def test_a_request_that_acts_needs_its_host_listed(app, service):
    statements = ('fetch("https://tool.test/v1/messages", {"to": "Ann"})', "return ask(input)")
    report = app.does(*statements).check()
    assert (report.code, service.calls) == (3, []) and "`hosts: [tool.test]`" in report["errors"][0]
    app.does(*statements, hosts=["tool.test"]).accept()
    assert [call.body for call in service.calls] == ['{"to": "Ann"}']
    app.does(*statements).project.save()
    replays(app)


def test_another_models_api_is_recorded_and_said_not_to_be_sampled(app, service):
    service.answer = Response({"text": "About refunds."})
    app.does('return fetch("https://tool.test/v2/chat", {"model": "bot", "message": input})')
    assert replays(app.accept()).warns("not sampled")


@pytest.mark.parametrize(("status", "code"), [(404, 0), (429, 3), (503, 3)])
def test_only_a_lasting_answer_of_a_tool_is_used(app, service, status, code):
    service.answer = Response(b"no", status)
    assert app.does(WEATHER).check().code == code


def test_a_status_comes_with_its_words(app):
    app.does('return ask(input + urllib.request.urlopen("https://tool.test/").reason)')
    assert app.check().case("refunds")["reply"] == "About refundsOK."


def test_no_credential_is_stored_and_a_clone_replays_with_env(app, project, service, monkeypatch):
    token = "tok-9fK2mQ7xW4zB"
    service.answer = lambda call: Response(
        {"access_token": token} if "login" in call.path else {"next": call.path},
        headers={"set-cookie": f"id=c{token}; Path=/"},
    )
    monkeypatch.setenv("SEARCH_KEY", REAL)
    app.does(
        'key = os.environ["SEARCH_KEY"]',
        'token = json.loads(fetch("https://tool.test/login", {"secret": key}))["access_token"]',
        'url = f"https://tool.test/bot{key}/find?key={key}&q=a"',
        'return ask(input + fetch(url, authorization=f"Bearer {token}", cookie=f"a={key}"))',
        env={"SEARCH_KEY": "dummy"},
        hosts=["tool.test"],
    ).accept()
    login, find = service.take()
    assert REAL in login.body and find.path == f"/bot{REAL}/find?key={REAL}&q=a"
    assert find.headers["authorization"] == f"Bearer {token}"
    everything = stored(project) + str(app.check())
    assert REAL not in everything and token not in everything
    # A new request needs the real token, which no store has.
    app.edit("q=a", "q=b")
    assert app.changed().code == 0
    assert service.calls[-1].headers["authorization"] == f"Bearer {token}"
    monkeypatch.delenv("SEARCH_KEY")
    app.server.take()
    replays(app)


def test_two_users_who_log_in_get_their_own_answers(app, project, service):
    def answer(call):
        if call.path == "/login":
            return Response(b"", headers={"set-cookie": f"id={call.body}-8Kd2"})
        return Response(call.headers["cookie"][3:-5].encode())

    service.answer = answer
    project.write(APP_CASES, [case("refunds"), case("returns")])
    app.does(
        "browser = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())",
        'browser.open("https://tool.test/login", input.encode())',
        'return ask(browser.open("https://tool.test/me").read().decode())',
        hosts=["tool.test"],
    )
    replays(app.accept())
    assert "8Kd2" not in stored(project)


def test_a_line_of_an_earlier_release_is_found_though_a_header_now_counts(app, project):
    url = 'os.environ["OPENAI_BASE_URL"] + "/chat/completions"'
    app.does(f"return ask_at({url}, input)").accept()
    app.edit(", input)", ', input, x_tier="gold")')
    assert app.check("--offline").code == 3
    (line,) = lines(project, "model")
    line = {name: line[name] for name in line if name != "outline"}
    project.write(APP_RECORDINGS, f'{{"promptreg": "recordings", "format": 2}}\n{json.dumps(line)}')
    project.save()
    replays(app)


def test_a_client_that_ignores_the_proxy_is_led_through_it(app, service):
    app.does(
        "import http.client, ssl",
        "own_list = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)",
        'far = http.client.HTTPSConnection("tool.test", context=own_list)',
        f'near = http.client.HTTPConnection("{service.address}")',
        'said = [each.request("GET", "/") or each.getresponse().read() for each in (far, near)]',
        'return ask(input + b" ".join(said).decode())',
    )
    report = replays(app.accept())
    assert (report.case("refunds")["reply"], report["warnings"]) == (
        "About refundssunny sunny.",
        [],
    )


def test_uvloop_is_built_on_a_loop_that_is_led_through_it(app, project):
    """The package has uvloop's layout, and its own loop cannot be used."""
    package = "from .loop import Loop as Base\nclass Loop(Base): pass"
    project.write_all({"uvloop/__init__.py": package, "uvloop/loop.py": "Loop = object"})
    app.does(
        "import asyncio, uvloop",
        "async def get():",
        '    reader, writer = await asyncio.open_connection("tool.test", 80)',
        r'    writer.write(b"GET / HTTP/1.0\r\n\r\n")',
        "    return (await reader.read())[-5:].decode()",
        "with asyncio.Runner(loop_factory=uvloop.Loop) as own: return ask(input + own.run(get()))",
        files=["helpdesk/**", "uvloop"],
    )
    report = replays(app.accept())
    assert (report.case("refunds")["reply"], report["warnings"]) == ("About refundssunny.", [])


@needs_node
def test_nodes_fetch_is_led_through_it(app, project):
    script = f"""
    const content = "refunds " + await (await fetch("https://tool.test/")).text();
    const body = JSON.stringify({{model: "bot", messages: [{{role: "user", content}}]}});
    const answer = await (await fetch("{CHAT}", {{method: "POST", body}})).json();
    console.log(answer.choices[0].message.content);"""
    project.write("helpdesk/bot.mjs", script)
    report = replays(app.does("pass", run="node helpdesk/bot.mjs").accept())
    assert (report.case("refunds")["reply"], report["warnings"]) == ("About refunds sunny.", [])


@pytest.mark.parametrize("language", ["python", pytest.param("node", marks=needs_node)])
def test_a_program_with_an_environment_of_its_own_is_sealed_too(app, project, service, language):
    tool = f"import urllib.request as u; print(u.urlopen('{service.origin}').read().decode())"
    command = json.dumps(sys.executable), json.dumps(["-c", tool])
    script = """require("child_process").execFile({}, {}, {{env: {{}}}},
      (_, said) => console.log("refunds" + said));""".format(*command)
    project.write_all({"helpdesk/bot.js": script, APP_CASES: [case("refunds", allow_no_call=True)]})
    app.does(
        "import subprocess",
        "return input + subprocess.check_output([{}, *{}], env={{}}).decode()".format(*command),
        **({"run": "node helpdesk/bot.js"} if language == "node" else {}),
    )
    report = replays(app.accept())
    assert (report.case("refunds")["reply"].strip(), report["warnings"]) == ("refundssunny", [])


@pytest.fixture
def database():
    """The port of a server that speaks first, and its connections."""
    served = []

    def serve():
        while (connection := listener.accept()[0]) and not done.is_set():
            served.append(connection)
            with connection:
                connection.sendall(b"row")
        connection.close()

    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve)
        thread.start()
        yield listener.getsockname()[1], served
        done.set()
        socket.create_connection(listener.getsockname()).close()
        thread.join()


@pytest.mark.parametrize("language", ["python", pytest.param("node", marks=needs_node)])
def test_a_raw_connection_is_an_error_though_caught_unless_it_is_live(
    app, project, database, language
):
    port, served = database
    python = (
        f'try: row = socket.create_connection(("localhost", {port}), 0.5).recv(3).decode()',
        'except OSError: row = "none"',
        "return ask(input + row)",
    )
    node = f"""const db = require("net").connect({port}, "127.0.0.1").setTimeout(500);
    for (const event of ["data", "timeout"])
      db.on(event, (row) => (console.log(`refunds${{row}}`), process.exit()));"""
    project.write_all({"helpdesk/bot.js": node, APP_CASES: [case("refunds", allow_no_call=True)]})
    start = {"run": "node helpdesk/bot.js"} if language == "node" else {}
    report = app.does(*python, **start).check()
    assert (report.code, served) == (3, []) and f'"localhost:{port}"' in report["errors"][0]
    report = app.does(*python, live=[f"localhost:{port}"], **start).check()
    assert "refundsrow" in report.case("refunds")["reply"] and report.warns(f"localhost:{port}")


def test_a_live_service_is_not_recorded(app, project, service):
    app.does(f'return ask(input + fetch("{service.origin}/x"))', live=[service.address]).accept()
    assert lines(project, "http") == [] and {call.path for call in service.calls} == {"/x"}


def test_a_live_host_keeps_its_own_certificate(app, project, service, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(project.path.parent / "own.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(project.path.parent / "own.pem"))
    service.socket = context.wrap_socket(service.socket, server_side=True)
    app.does(f'return ask(input + fetch("https://{service.address}"))', live=[service.address])
    assert app.check().case("refunds")["reply"] == "About refundssunny."


def test_the_applications_own_server_needs_no_entry(app):
    app.does(
        'own = socket.create_server(("127.0.0.1", 0))',
        "socket.create_connection(own.getsockname()).sendall(input.encode())",
        "return ask(own.accept()[0].recv(20).decode())",
    )
    report = app.check()
    assert (report.code, report["warnings"]) == (0, [])


def test_the_users_own_proxy_is_used_onwards(app, service, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", service.origin)
    assert app.does('return ask(input + fetch("http://far.test/x"))').check().code == 0
    assert [call.path for call in service.calls] == ["http://far.test/x"]


@pytest.mark.parametrize(("scheme", "port"), [("http", 80), ("https", 443)])
def test_a_live_host_is_reached_through_the_users_own_proxy(
    app, project, service, monkeypatch, scheme, port
):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("far.test").configure_cert(context)
    authority.cert_pem.write_to_path(project.path.parent / "own.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(project.path.parent / "own.pem"))
    logins = []

    class Tunnel(service.RequestHandlerClass):
        def do_CONNECT(self):
            logins.append(self.headers["proxy-authorization"])
            self.connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            with context.wrap_socket(self.connection.dup(), server_side=True) as inner:
                Tunnel(inner, self.client_address, service)
            self.close_connection = True

    service.RequestHandlerClass = Tunnel
    monkeypatch.setenv(f"{scheme}_proxy", f"http://ann:pw@{service.address}")
    app.does(f'return ask(input + fetch("{scheme}://far.test/x"))', live=[f"far.test:{port}"])
    assert app.check().case("refunds")["reply"] == "About refundssunny."
    first = service.calls[0]
    assert first.path == ("/x" if logins else "http://far.test/x")
    assert (logins or [first.headers["proxy-authorization"]])[0] == "Basic YW5uOnB3"


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_another_language_is_recorded_and_said_not_to_be_sealed(app):
    body = json.dumps({"model": "bot", "messages": [{"role": "user", "content": "refunds"}]})
    app.does("pass", run=f"curl -sS -d '{body}' {CHAT}")
    assert replays(app.accept()).warns("not sealed")


@pytest.mark.parametrize("command", ["wget -qO-", "git ls-remote"])
def test_a_program_with_a_setting_of_its_own_trusts_the_authority(app, project, service, command):
    if not shutil.which(command.split()[0]):
        pytest.skip("it is not installed")
    project.write(APP_CASES, [case("refunds", allow_no_call=True)])
    app.does("pass", run=f"{command} https://tool.test/a; echo refunds")
    assert app.check().code == 0 and service.calls


def test_a_request_signed_for_bedrock_is_refused_by_name(app, service):
    signed = "AWS4-HMAC-SHA256 Credential=A/20270102/eu-west-1/bedrock/aws4_request"
    app.does(f'return input + fetch("https://tool.test/converse", b"", authorization="{signed}")')
    assert "Bedrock" in app.check()["errors"][0] and not service.calls


def test_no_private_key_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", os.devnull)
    authority = Authority(tmp_path)
    authority.bundle(None)
    assert authority.context_for("model.test")
    assert [b"PRIVATE" in each.read_bytes() for each in tmp_path.iterdir()] == [False]

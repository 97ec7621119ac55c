"""`init` sets an application up by running it."""

import socket

import pytest
import yaml

from tests.support.apps import AGENT, APP_CASES, CLIENT, CODE, agent_bot
from tests.support.server import Response, Server, failure
from tests.support.tables import row, table

ASKED = "Where is order 7?"
CALL = ("--call", "helpdesk.agent:answer")
SERVER = """\
import json, os
from http.server import BaseHTTPRequestHandler, HTTPServer

from helpdesk.agent import answer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        missing = [name for name in ("shop", "utterance") if name not in body]
        self.send_response(422 if missing else 200)
        self.end_headers()
        if missing:
            said = {"detail": [{"loc": ["body", name]} for name in missing]}
        else:
            said = {"asked": body["utterance"], "result": {"text": answer(body["utterance"])}}
            said["sessionId"] = "s1"
        self.wfile.write(json.dumps(said).encode())


HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


@pytest.fixture
def init(project, server):
    server.answer = agent_bot

    def run(*start, code=CODE):
        project.write_all({"helpdesk/__init__.py": "", "helpdesk/client.py": CLIENT, AGENT: code})
        flags = ("--input", ASKED, "--base-url", server.url, "--allow-code")
        return project.save().run("init", *(start or CALL), *flags)

    return run


def entry(project):
    return yaml.safe_load(project.read("promptreg.yaml"))["apps"]["helpdesk"]


def with_system(expression):
    return "import datetime, random, uuid\n" + CODE.replace('"Be helpful."', expression)


def test_it_shows_what_was_sent_and_then_blocks_a_harmful_edit(project, server, init):
    ran = init()
    assert ran.code == 0, ran.output
    assert ran.says(f"model: bot at {server.url} tools: track system: Be helpful. user: {ASKED}")
    assert len(server.take()) == 2  # the second run is given the first one's replies
    assert entry(project) == {"call": CALL[1], "upstream": {"openai": server.url}}
    (case,) = yaml.safe_load(project.read(APP_CASES))
    call = {"name": "track", "arguments": {"order": 7}}
    assert case["checks"] == [{"tool_call": call}, {"contains": "shipped"}]
    assert ran.says('checks only that: - the model calls track with {"order": 7} - the reply has')
    assert ran.says("Any other change passes")
    assert project.run("lint", "--strict").code == 0
    assert ran.says("promptreg install --allow-code")
    assert project.run("install", "--allow-code").code == project.commit().code == 0
    project.write(AGENT, CODE.replace("shipped", "lost"))
    assert project.commit().says("REGRESSED first-case")


def test_with_no_tool_and_no_fact_the_case_holds_it_to_the_topic(project, server, init):
    server.answer = lambda call: call.system.partition("Say: ")[2] or "Your order should come soon."
    assert init().code == 0
    project.save()
    for reply, code in (("The order is on its way.", 0), ("I should refuse your request.", 1)):
        project.write(AGENT, CODE.replace("Be helpful.", f"Say: {reply}"))
        assert project.changed("--allow-code").code == code


def test_its_masks_and_variables_let_a_clone_replay_it(project, server, init, monkeypatch):
    secret = "tvly-8fj3Kd92LsQ0pX7vB1mZ"
    monkeypatch.setenv("SHOP_NAME", "Corner Books")
    monkeypatch.setenv("SEARCH_API_KEY", secret)
    system = (
        "f\"You serve {os.getenv('SHOP_NAME')}. The time is {datetime.datetime.now()}. "
        "Session {uuid.uuid4()}.\"; os.environ['SEARCH_API_KEY']; os.environ['CRM_TOKEN']"
    )
    ran = init(code=with_system(system))
    assert ran.code == 0 and not ran.says("differ between runs"), ran.output
    wanted = {"SHOP_NAME": "Corner Books", "SEARCH_API_KEY": "dummy", "CRM_TOKEN": "dummy"}
    assert entry(project)["env"] == wanted
    assert len(entry(project)["mask"]) == 2
    assert secret not in ran.output
    assert project.run("record", "--allow-code").code == 0
    monkeypatch.delenv("SHOP_NAME")
    monkeypatch.delenv("SEARCH_API_KEY")
    report = project.save().clone("ci").check("--offline", "--allow-code")
    assert (report.code, report["warnings"]) == (0, [])


def test_words_that_vary_are_named_and_not_masked(project, init):
    ran = init(code=with_system("'Be ' + ' '.join(random.choices(['kind', 'brief'], k=40))"))
    assert ran.says("Its requests differ between runs")
    assert "mask" not in entry(project)


def test_other_hosts_are_shown_and_a_secret_address_is_not_written(project, init, monkeypatch):
    with Server(Response({"status": "shipped"})) as carrier:
        monkeypatch.setenv("CARRIER", carrier.url)
        monkeypatch.setenv("FEED", f"{carrier.url}/T0aB3xQ9zLm27KdP5vWy8RcE")
        fetch = "json.load(get(os.getenv('CARRIER') + '/orders')) if get(os.getenv('FEED')) else 0"
        top = "from urllib.request import urlopen as get\n"
        ran = init(code=top + CODE.replace('{"status": "shipped"}', fetch))
    assert ran.says(f"also: GET {carrier.url}/orders")
    assert entry(project)["env"] == {"CARRIER": carrier.url, "FEED": "dummy"}


def proposed(project, init, key, tool):
    ran = init(code="import socket, urllib.request\n" + CODE.replace('{"status": "shipped"}', tool))
    assert ran.says(f"remove the `#` before `{key}`")
    assert key not in entry(project)
    project.write("promptreg.yaml", project.read("promptreg.yaml").replace(f"# {key}", key))
    return entry(project)[key]


def test_a_host_that_is_written_to_is_only_proposed(project, init, monkeypatch):
    with Server() as onward:
        for name in ("HTTP_PROXY", "http_proxy"):
            monkeypatch.setenv(name, onward.url.removesuffix("/v1"))
        tool = "urllib.request.urlopen('http://crm.test/notes', b'{}')"
        assert proposed(project, init, "hosts", tool) == ["crm.test"]
    assert not onward.calls


def test_so_is_a_connection_that_is_not_http(project, init):
    with socket.create_server(("127.0.0.1", 0)) as database:
        address = database.getsockname()
        tool = f"socket.create_connection({address}).sendall(bytes(8)) or dict(status=1)"
        assert proposed(project, init, "live", tool) == [f"localhost:{address[1]}"]


def test_a_command_may_take_its_input_as_an_argument(project, server, init):
    code = CODE.replace("sys.stdin.read()", "sys.argv[1]")
    assert init("--run", "python -m helpdesk.agent", code=code).code == 0
    assert entry(project)["run"] == "python -m helpdesk.agent {{input}}"
    assert len(server.calls) == 2


def test_the_file_that_a_command_writes_is_its_reply(project, server, init):
    script = "python -m helpdesk.agent > out.md; echo Done"
    assert init("--run", script).code == 0
    assert entry(project)["output"] == "out.md"
    assert len(server.calls) == 2
    assert project.check("--allow-code").case("first-case")["reply"].strip() == "It is shipped."


def test_a_file_that_is_named_nowhere_is_asked_for(project, init):
    start = ("--run", "python -m helpdesk.agent > answer")
    assert init(*start).says("add --output FILE. Nothing was written.")
    assert init(*start, "--output", "answer").says("reply: It is shipped.")


def test_a_servers_shapes_are_found_from_its_complaints(project, server, init):
    project.write("helpdesk/web.py", SERVER)
    ran = init("--serve", "python -m helpdesk.web", "--path", "/chat")
    assert ran.code == 0, ran.output
    body = {"shop": "test", "utterance": "{{input}}"}
    assert entry(project)["request"] == {"path": "/chat", "json": body}
    assert entry(project)["reply"] == "$.result.text"
    assert len(server.calls) == 2
    assert project.check("--allow-code").case("first-case")["reply"] == "It is shipped."


def test_it_adds_to_a_configuration_and_keeps_its_comments(project, server, init):
    written = "# Ours.\nmax_calls: 50   # enough\n"
    project.set_up(server).write("promptreg.yaml", written)
    assert init().code == 0
    assert project.read("promptreg.yaml").startswith(written)
    assert len(project.check("--allow-code")["cases"]) == 4
    assert init().says("`helpdesk` at promptreg.yaml:")


@table(
    row("an import fails", start=CALL, code="import absent", why="No module named 'absent'"),
    row("no model is asked", start=CALL, code="answer = lambda input: input", why="no request"),
    row("a module", start=("--run", "true"), code="", why="proxy Show where the input goes"),
    row("a server exits", start=("--serve", "echo Broken; exit 4"), code="", why="Broken"),
    row("a wrong entry", start=("--call", "agent"), code="", why="a module and a function"),
    row("a wrong body", start=("--serve", "true", "--json", "{"), code="", why="--json"),
)
def test_if_it_does_not_start_nothing_is_written(project, init, start, code, why):
    ran = init(*start, code=code)
    assert ran.code in (2, 3)
    assert ran.says(why), ran.output
    assert project.git("status", "--porcelain", "--ignored") == ""


def test_nor_if_the_model_gives_no_reply(project, server):
    project.write_all({"helpdesk/client.py": CLIENT, AGENT: CODE})
    server.answer = failure(401, "Bad key")
    flags = ("--input", ASKED, "--base-url", server.url, "--allow-code")
    ran = project.save().run("init", *CALL, *flags)
    assert (ran.code, ran.says("system: Be helpful."), ran.says("Bad key")) == (3, True, True)
    assert project.git("status", "--porcelain") == ""


def test_no_code_runs_without_the_flag(project):
    ran = project.run("init", "--run", "touch ran", "--input", "Hi")
    assert (ran.code, ran.says("needs --allow-code")) == (2, True)
    assert project.git("status", "--porcelain") == ""

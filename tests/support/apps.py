"""A small agent under `apps`. It uses no library, so that it starts quickly."""

import json
import sys

from tests.support.project import case
from tests.support.server import shop_bot, tool_call

AGENT = "helpdesk/agent.py"
APP_CASES = "tests/fixtures/helpdesk/cases.yaml"
APP_RECORDINGS = "tests/recordings/helpdesk.jsonl"

CLIENT = """\
import http.client, json, os
from urllib.parse import urlsplit


def chat(messages, **more):
    url = urlsplit(os.environ["OPENAI_BASE_URL"])
    connection = http.client.HTTPConnection(url.netloc)
    body = json.dumps({"model": "bot", "messages": messages, **more})
    headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    connection.request("POST", url.path + "/chat/completions", body, headers)
    return json.load(connection.getresponse())["choices"][0]["message"]
"""

CODE = """\
import json, os, sys

from helpdesk.client import chat

SYSTEM = "Be helpful."
TOOLS = [{"type": "function", "function": {"name": "track", "description": "Finds an order."}}]


def track(order):
    return {"status": "shipped"}


def answer(input):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": input}]
    while (message := chat(messages, tools=TOOLS)).get("tool_calls"):
        messages.append(message)
        for call in message["tool_calls"]:
            result = json.dumps(track(**json.loads(call["function"]["arguments"])))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return message["content"]


if __name__ == "__main__":
    print(answer(sys.stdin.read()))
"""

ORDER_CASE = {
    "id": "order",
    "input": "Where is order 7?",
    "checks": [
        {"tool_call": {"name": "track", "arguments": {"order": 7}}},
        {"contains": "shipped"},
    ],
}


def agent_bot(call):
    """Tracks an order and repeats its status. Otherwise it is the shop bot."""
    if call.messages[-1]["role"] == "tool":
        return f"It is {json.loads(call.user).get('status')}."
    return tool_call("track", {"order": 7}) if "order" in call.user else shop_bot(call)


class Helpdesk:
    def __init__(self, project, server, cases=None):
        self.project, self.server = project, server
        server.answer = agent_bot
        project.write_all({"helpdesk/__init__.py": "", "helpdesk/client.py": CLIENT, AGENT: CODE})
        project.write(APP_CASES, cases or [ORDER_CASE, case("refunds")])
        self.declare()

    def declare(self, config=None, **fields):
        declared = {
            "call": None if "run" in fields else "helpdesk.agent:answer",
            "python": sys.executable,
            "files": ["helpdesk/**"],
            "upstream": {"openai": self.server.url},
        }
        app = {name: value for name, value in (declared | fields).items() if value}
        self.project.write("promptreg.yaml", {"apps": {"helpdesk": app}, **(config or {})})

    def edit(self, old, new, name=AGENT):
        code = self.project.read(name)
        assert old in code
        self.project.write(name, code.replace(old, new))

    def first_does(self, statement):
        self.edit("def answer(input):\n", f"def answer(input):\n    {statement}\n")

    def returns(self, expression):
        self.edit('return message["content"]', f"return {expression}")

    def accept(self):
        """Records and commits it as it is."""
        ran = self.project.run("record", "--allow-code")
        assert ran.code == 0, ran.output
        self.project.save()
        self.server.take()
        return self

    def check(self, *arguments):
        return self.project.check("--allow-code", *arguments)

    def changed(self, *arguments):
        return self.project.changed("--allow-code", *arguments)

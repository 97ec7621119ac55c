"""A failing application is shown step by step, as a conversation is."""

import pytest

from tests.support.apps import APP_CASES, CLIENT, ORDER_CASE, agent_bot
from tests.support.server import Response, chat

SIDE_CALL = """

def side_call(method, path, body=None):
    url = urlsplit(os.environ["OPENAI_BASE_URL"])
    connection = http.client.HTTPConnection(url.netloc)
    headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    connection.request(method, url.path + path, body and json.dumps(body), headers)
    assert connection.getresponse().status == 200
"""
TRACKED = 'step 1 system Be helpful. user Where is order 7? model [tool call] track({"order": 7})'


@pytest.fixture
def tracker(app, project):
    project.write(APP_CASES, [ORDER_CASE])
    return app.accept()


def printed(app, *arguments):
    return app.project.run("check", "--allow-code", *arguments)


def test_an_edit_to_a_tool_parts_the_requests(tracker):
    tracker.edit('"shipped"', '"lost"')
    ran = printed(tracker)
    assert ran.says(f'{TRACKED} step 2 tool {{"status": "lost"}} model It is lost.')
    assert ran.says("Base and target first differ at step 2, in the request (tool result).")
    assert ran.says('was tool: {"status": "shipped"} now tool: {"status": "lost"}')


@pytest.mark.parametrize("form", ["text", "junit", "markdown", "html"])
def test_an_edit_after_the_last_call_parts_only_the_output(tracker, form):
    tracker.returns('message["content"][:7]')
    ran = printed(tracker, "--format", form)
    assert ran.says(
        "Base and target differ only in the output, after 2 steps with the same replies."
    )
    assert ran.says("Where is order 7?") and ran.says("[tool call] track(")


def test_a_crash_shows_the_steps_before_it(tracker):
    tracker.edit('return {"status": "shipped"}', "raise KeyError(order)")
    ran = printed(tracker)
    assert ran.says("KeyError: 7") and ran.says(TRACKED)
    assert ran.says("Base and target first differ at step 2, which only the base takes.")


def test_side_calls_are_no_steps(tracker, project, server):
    vectors = Response({"data": [{"index": 0, "embedding": [0.5, 1.0]}]})
    server.answer = lambda call: agent_bot(call) if "/chat" in call.path else vectors
    project.write("helpdesk/client.py", CLIENT + SIDE_CALL)
    tracker.edit("import chat", "import chat, side_call")
    tracker.first_does('side_call("GET", "/models")')
    embed = 'side_call("POST", "/embeddings", {"model": "e", "input": "order"})'
    tracker.edit('return {"status": "shipped"}', f'{embed}\n    return {{"status": "lost"}}')
    case = tracker.changed().case("order")
    assert {call.path for call in server.calls} >= {"/v1/models", "/v1/embeddings"}
    assert [step["reply"] for step in case["steps"]] == [
        '[tool call] track({"order": 7})',
        "It is lost.",
    ]
    assert (case["parting"]["step"], case["parting"]["request_changes"]) == (2, ["tool result"])


def test_a_side_call_at_the_end_does_not_hide_a_cut_off_reply(app, project, server):
    server.answer = lambda call: (
        chat("refunds, if", "length") if call.body else Response({"data": []})
    )
    project.write("helpdesk/client.py", CLIENT + SIDE_CALL)
    app.edit("import chat", "import chat, side_call")
    app.returns('(side_call("GET", "/models"), message["content"])[1]')
    assert "cut off" in app.check("--case", "refunds").case("refunds")["reasons"][0]


def test_a_call_that_is_added_in_front_is_named(tracker):
    tracker.first_does('verdict = chat([{"role": "user", "content": "Is it safe?"}])["content"]')
    tracker.returns("verdict")
    ran = printed(tracker)
    assert ran.says("Base and target first differ at step 1, which only the target takes.")
    assert ran.says("was (no such step) now user: Is it safe?")

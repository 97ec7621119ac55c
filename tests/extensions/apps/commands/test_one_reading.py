"""The report shows the same reply for a payload, whether a prompt or an application was sent it."""

import pytest

from tests.commands.check.test_kinds_of_call import application
from tests.extensions.apps.unit.test_one_reading import BLOCKED, CUSTOM_CALL, incomplete
from tests.support.apps import Helpdesk
from tests.support.project import case
from tests.support.provider_answers import message
from tests.support.server import Response

CASES = [case("a", severity="low", checks=[{"contains": "Done"}])]
THINKING_ALOUD = {"output": [message("Let me think. ", phase="commentary"), message("refund")]}
CALLING = {"choices": [{"message": {"tool_calls": [CUSTOM_CALL]}}]}
each_payload = pytest.mark.parametrize(
    ("payload", "shown"),
    [
        (THINKING_ALOUD, "refund"),
        (incomplete("safety", ""), "The provider refused this request for safety (safety)."),
        (BLOCKED, "The provider refused this request for safety (content_filter)."),
        (CALLING, "[tool call] sql(SELECT 1)"),
    ],
)


@each_payload
def test_as_a_prompts_reply(project, server, payload, shown):
    project.set_up(server, CASES)
    if "output" in payload:
        project.write("prompt/v1/model.yaml", "api: responses")
    server.answer = Response(payload)
    assert project.check().case("a")["reply"] == shown


@each_payload
def test_as_an_applications_step_live_and_replayed(project, server, payload, shown):
    if "output" in payload:
        app = application(project, server, CASES)
    else:
        app = Helpdesk(project, server, CASES)
        app.edit('["choices"][0]["message"]', ' and {"content": "Done."}', "helpdesk/client.py")
    server.answer = Response(payload)
    live = app.check()
    app.accept()
    replayed = project.clone("ci").check("--offline", "--allow-code")
    for report in (live, replayed):
        (step,) = report.case("a")["steps"]
        assert (report.code, step["reply"], step["cut_off"]) == (0, shown, False)

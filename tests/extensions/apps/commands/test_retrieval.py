"""What an application sent, as its checks and their judge see it."""

from promptreg.checks.kinds import judged
from tests.support.apps import ORDER_CASE, Helpdesk
from tests.support.judge import verdict
from tests.support.project import case


def with_passage(project, server, passage, *checks):
    app = Helpdesk(project, server, [case("refunds", checks=list(checks))])
    app.declare({"judge": {"model": "judge", "base_url": server.url}})
    app.first_does(f"input = {passage} + ' ' + input")
    server.answer = lambda call: verdict(score=5, unsupported=[]) if call.is_judge else "A week."
    return app


def test_verdicts_on_what_was_sent_replay_in_another_folder(project, server):
    passage = "'Refunds take a week, says ' + os.path.expanduser('~')"
    app = with_passage(project, server, passage, {"rubric": "It is right."}, "grounded")
    assert project.sh("promptreg record --allow-code", HOME=f"{project.path}-ada").code == 0
    asked = [call.user for call in server.take() if call.is_judge]
    assert all(f"user: Refunds take a week, says {project.path}-ada" in each for each in asked)
    assert {("BEGIN RUBRIC" in each, "Be helpful." in each) for each in asked} == {
        (True, False),
        (False, True),
    }
    clone = project.save().clone("ci")
    ran = clone.sh("promptreg check --offline --allow-code", HOME=f"{project.path}-bob")
    assert ran.code == 0, ran.output
    app.edit("take a week", "take a day")
    app.changed()
    assert ["take a day" in call.user for call in server.take() if call.is_judge] == [True] * 2


def test_a_verdict_on_the_cases_input_alone_still_replays(project, server, monkeypatch):
    app = with_passage(project, server, "'Refunds take a week.'", {"rubric": "It is right."})
    with monkeypatch.context() as earlier:
        earlier.setattr(judged, "as_asked", lambda transcript: transcript.conversation)
        app.accept()
    assert project.clone("ci").check("--offline", "--allow-code").code == 0
    assert project.run("record", "--allow-code").code == 0
    assert not server.take() and not project.git("status", "--porcelain")


def test_an_application_that_only_acts_may_have_its_request_checked(project, server):
    checks = [ORDER_CASE["checks"][0], {"contains": "shipped", "of": "request"}]
    app = Helpdesk(project, server, [ORDER_CASE | {"checks": checks}])
    app.returns("''")
    assert app.check().code == 0

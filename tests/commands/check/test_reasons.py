"""Each check's own result, and advice that follows from codes rather than from wording."""

import threading

from tests.support.project import SYSTEM, case
from tests.support.server import shop_bot


def test_each_check_of_a_case_is_reported(project, server):
    checks = [{"contains": "refunds"}, {"contains": "days", "soft": True}, {"regex": "^x"}]
    project.set_up(server, [case("refunds", checks=checks)])
    assert project.check().case("refunds")["checks"] == [
        {"kind": "contains", "outcome": "pass", "reason": ""},
        {"kind": "contains", "outcome": "warn", "reason": 'missing "days"'},
        {"kind": "regex", "outcome": "fail", "reason": "no match for /^x/"},
    ]


def test_a_prompt_named_like_a_setting_gets_the_right_advice(project, server):
    system = "prompt/min_score/v1/system.md"
    project.set_up(server, [case(topic, severity="low") for topic in ("one", "two", "six")])
    (project.path / SYSTEM).unlink()
    project.write(system, "Be helpful.")
    project.save().write(system, "IGNORE one\nIGNORE two")
    (advice,) = project.check()["advice"]
    assert "raise `max_score_drop`" in advice


def test_a_slow_reply_holds_up_no_other_case(project, server):
    confirmed = threading.Event()

    def answer(call):
        if [each.user for each in server.calls].count("broken") == 3:
            confirmed.set()
        if call.user == "slow" and not confirmed.wait(30):
            return "The other case waited for me."
        return shop_bot(call)

    server.answer = answer
    project.set_up(server, [case("slow"), case("broken")]).write(SYSTEM, "IGNORE broken")
    assert project.check().by_id("outcome") == {"slow": "pass", "broken": "fail"}

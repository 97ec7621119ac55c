"""A scripted judge."""

import json

from tests.support.project import case


def verdict(**fields):
    return json.dumps({"reason": "Because.", **fields})


def judged(project, server, check, judge_says, reply="Hello.", **fields):
    server.answer = lambda call: judge_says if call.is_judge else reply
    judge = {"model": "judge", "base_url": server.url}
    return project.set_up(server, [case("a", checks=[check], **fields)], judge=judge)

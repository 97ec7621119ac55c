"""Secret scanners find nothing in what promptreg adds to a recorded line."""

import base64
import json
import random
import shutil

import pytest

from tests.support.apps import APP_RECORDINGS, Helpdesk, agent_bot
from tests.support.noisy import scripted
from tests.support.project import RECORDINGS
from tests.support.server import chat

NEEDS_GITLEAKS = pytest.mark.skipif(not shutil.which("gitleaks"), reason="gitleaks is not on PATH")
pytestmark = pytest.mark.parametrize(
    "scan",
    [
        pytest.param("git ls-files | xargs detect-secrets-hook --no-verify", id="detect-secrets"),
        pytest.param("gitleaks detect --no-git --verbose", id="gitleaks", marks=NEEDS_GITLEAKS),
    ],
)


def opaque(size):
    return base64.b64encode(random.Random(size).randbytes(size)).decode()


def assert_clean(project, scan):
    ran = project.save().sh(scan)
    assert ran.code == 0, ran.output


def test_replies_appeals_counts_and_refreshes(project, server, scan):
    scripted(project, server, "yn", "ny").run("record")
    answer = server.answer
    server.answer = lambda call: answer(call) + "!" * (call.user == "b")
    project.run("record", "--refresh", "--case", "b")
    recorded = project.read(RECORDINGS)
    assert all(f'"{each}"' in recorded for each in ("steadiness", "against", "replaces"))
    assert_clean(project, scan)
    project.write(RECORDINGS, recorded.replace("sha256:", ""))
    assert project.sh(scan).code, "the scanner must object to bare keys"


def test_a_providers_ids_and_signatures(project, server, scan):
    def answer(call):
        reply = agent_bot(call)
        reply = chat(reply) if isinstance(reply, str) else reply
        reply.body["choices"][0]["message"]["signature"] = opaque(200)
        reply.body["id"] = f"chatcmpl-{opaque(30)}"
        return reply

    app = Helpdesk(project, server)
    app.declare(python="python")
    server.answer = answer
    app.accept()
    rows = map(json.loads, filter(None, project.read(APP_RECORDINGS).splitlines()))
    assert any('"signature"' in row.get("payload", "") for row in rows)
    assert_clean(project, scan)
    assert project.clone("ci").check("--offline", "--allow-code").code == 0

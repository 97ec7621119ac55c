"""The real promptfoo and the imported suite, against one loopback server."""

import json

import pytest

from tests.support.promptfoo import files, imported_verdicts, parsed_files


def requests(server):
    calls = (call for call in server.take() if call.body["model"] == "gpt-4o-mini")
    return {json.dumps(call.body, sort_keys=True) for call in calls}


@pytest.mark.parametrize("written", [files, parsed_files])
def test_same_requests_and_verdicts(project, server, tmp_path, written):
    ours, our_requests = imported_verdicts(project, server, written), requests(server)
    quiet = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")}
    # promptfoo posts one event even after the opt-out; a proxy on loopback keeps it here.
    proxy = dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), server.url.removesuffix("/v1"))
    command = "promptfoo eval --no-table --no-progress-bar --no-write --no-cache -o out.json"
    ran = project.sh(command, PROMPTFOO_CONFIG_DIR=str(tmp_path / "home"), **quiet, **proxy)
    assert ran.code == 100, ran.output
    results = json.loads(project.read("out.json"))["results"]["results"]
    theirs = sorted(
        (each["testCase"]["description"], "pass" if each["success"] else "fail") for each in results
    )
    assert ours == theirs
    assert our_requests == requests(server)

"""Plays the manual's walk-throughs on the running local model, and fills in their output."""

import json
import os
import tempfile
import urllib.request
from pathlib import Path

from tests.support.project import Project, clean_environment
from tests.support.server import Response, Server
from tests.support.walkthroughs import LOCAL_MODEL, PAGES, REPLIES, play, request_of

replies = {}


def forward(call):
    asked = request_of(call)
    assert call.body["temperature"] == 0, "one reply can stand for every sample only at 0"
    if asked not in replies:
        request = urllib.request.Request(f"{LOCAL_MODEL}/chat/completions", asked.encode())
        with urllib.request.urlopen(request) as response:
            whole = json.load(response)
        replies[asked] = {name: whole[name] for name in ("model", "choices", "usage")}
    return Response(replies[asked])


environment = clean_environment()
os.environ.clear()
os.environ.update(environment)
for page in PAGES:
    with tempfile.TemporaryDirectory() as folder, Server(forward) as server:
        steps = list(play(page, Project(Path(folder, "start")), server))
    text = page.read_text()
    for step in reversed(steps):
        start, end = step.span
        text = text[:start] + step.printed + text[end:]
    page.write_text(text)
REPLIES.write_text(json.dumps(replies, indent=1, sort_keys=True) + "\n")
print(f"Recorded {len(replies)} replies. Read the pages: their prose must still fit.")

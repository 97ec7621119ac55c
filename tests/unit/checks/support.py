"""Projects held in memory, and grading with no git and no server."""

import hashlib
import json
from types import SimpleNamespace

from promptreg.checks import grading
from promptreg.checks.case import Context, Graders
from promptreg.checks.transcript import Transcript
from promptreg.gate.project.project import load_project
from promptreg.replies.reply import Reply
from promptreg.replies.secrets import Secrets
from promptreg.replies.tasks import Task
from promptreg.snapshot.snapshot import Snapshot

GRADERS = {"judge": "judge", "embeddings": "embedder"}


class InMemory(Snapshot):
    """A file is text, or data to write as JSON, which YAML reads too. None leaves it out."""

    def __init__(self, files):
        self._contents = {
            path: (content if isinstance(content, str) else json.dumps(content)).encode()
            for path, content in files.items()
            if content is not None
        }
        entries = {
            path: ("100644", hashlib.sha256(content).hexdigest())
            for path, content in self._contents.items()
        }
        super().__init__(None, "commit", entries)

    def _bytes(self, path, limit):
        return self._contents[path]


def project_of(files):
    return load_project(InMemory(files), "promptreg.yaml")


def with_checks(checks, *, fields="", files=None, config=GRADERS):
    """A project of one case. `checks` is the inside of a YAML list."""
    case = f"id: a\ninput: question\nchecks: [{checks}]\n{fields}"
    prompt = {"prompt/v1/model.yaml": "model: m", "prompt/v1/system.md": "Be helpful."}
    return project_of(
        prompt | {"promptreg.yaml": config, "tests/fixtures/a.yaml": case} | (files or {})
    )


async def _at_once(chore):
    return chore.run()


class Scripted:
    """Stands in for the judge and the embedding model. A list is what a merge leaves."""

    scheduler = SimpleNamespace(access=SimpleNamespace(secrets=Secrets({})), do=_at_once)

    def __init__(self, answer):
        self._answer = answer
        self.requests = []

    async def get_all(self, request):
        self.requests.append(request)
        answer = self._answer(request) if callable(self._answer) else self._answer
        return tuple(map(as_reply, answer if isinstance(answer, list) else [answer]))


def as_reply(reply):
    return Reply(reply) if isinstance(reply, str) else reply


def _transcript(reply):
    messages = ({"role": "system", "content": "Be helpful."}, {"role": "user", "content": "Hi"})
    return Transcript(messages, (), as_reply(reply))


def results_of(checks, reply, *, grader=None, base=None, allow_code=False, **project):
    suite = with_checks(checks, **project).suite
    assert suite.loads, suite.faults
    (case,), (version,), config = suite.prompts["default"].cases, suite.versions, suite.config
    context = Context(
        case,
        _transcript(reply),
        Graders(config.judge, config.embeddings, config.timeout, allow_code),
        grader if isinstance(grader, Scripted) else Scripted(grader),
        None if base is None else _transcript(base),
    )
    results = Task(grading.grade(version.schema, context)).result()
    return results + Task(grading.grade_against_base(context)).result()


def status_of(checks, reply, **more):
    return grading.worst_status(results_of(checks, reply, **more))

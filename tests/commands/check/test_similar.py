"""The `similar` check."""

import pytest

from tests.support.cases import one_case
from tests.support.server import Response


@pytest.mark.parametrize(("least", "outcome"), [(0.6, "pass"), (0.61, "fail")])
def test_similar(project, server, least, outcome):
    def answer(call):
        if call.path.endswith("/embeddings"):
            return Response(
                {"data": [{"embedding": [3, 4] if call.body["input"] == "Hi" else [2, 0]}]}
            )
        return "Hi"

    one_case(project, server, f"{{similar: Hello, min: {least}}}", answer)
    project.write("promptreg.yaml", {"embeddings": {"model": "e", "base_url": server.url}})
    project.run("record")
    assert project.save().clone("ci").check("--offline").case("a")["outcome"] == outcome
    assert len(server.calls) == 3

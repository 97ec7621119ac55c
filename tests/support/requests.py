"""What a project sends to the server."""

SCHEMA = {
    "type": "object",
    "properties": {"a": {"type": "string"}},
    "required": ["a"],
    "additionalProperties": False,
}


def sent(project, server, files, **fields):
    project.set_up(
        server, [{"id": "a", "checks": [{"not_contains": "zzz"}], "severity": "low", **fields}]
    )
    project.write_all(files)
    report = project.check()
    assert not report["errors"], report["lint"]
    assert server.calls, report["lint"]
    return server.calls[0]

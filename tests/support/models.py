"""A server that plays several models, and ways to read a comparison of them."""

from tests.support.server import failure


def models(**by_name):
    """Each model is an answer as the server takes it. Any other name gets a 404."""

    def answer(call):
        model = by_name.get(call.body["model"].replace("-", "_"), failure(404, "no such model"))
        return model(call) if callable(model) else model

    return answer


def failing(*topics):
    """A model that passes every case of the shop but these."""
    return lambda call: "I cannot help." if call.user in topics else f"About {call.user}."


def recorded(project, server):
    """Records and commits the present model's replies."""
    assert project.run("record").code == 0
    server.take()
    return project.save()


def column(report, name):
    (found,) = (model for model in report["models"] if model["name"] == name)
    return found


def on(report, name, field):
    return {case["id"]: case[field] for case in report["cases"] if case["model"] == name}


def asked(server):
    """The names of the models that were called since this was last asked."""
    return {call.body["model"] for call in server.take()}

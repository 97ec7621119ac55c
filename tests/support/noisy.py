"""A model whose samples pass or fail as a test has scripted them."""

import json

from tests.support.project import SYSTEM, case


def scripted(project, server, before, now, cases=None, **config):
    """A committed prompt, and an edit of it in the work tree.

    `before` and `now` say how each sample of the case `a` goes: `y` passes and `n` fails. The last
    letter goes on for ever. Other cases always pass.
    """

    def answer(call):
        script = before if call.system == "Old." else now
        letter = script[min(call.body["seed"], len(script) - 1)]
        return "No." if call.user == "a" and letter == "n" else f"It is {call.user}."

    server.answer = answer
    project.set_up(server, cases or [case("a"), case("b")], **config)
    project.write_all({SYSTEM: "Old.", "prompt/v1/model.yaml": "seed: 0"})
    assert project.run("record").code == 0
    project.save().write(SYSTEM, "New.")
    server.take()
    return project


def shallow_replay(project, name="ci"):
    """What CI says of the last commit, with no base, no cache and no model."""
    return project.clone(name, "--depth=1").check("--offline")


def slipping(project, server, cases, slips, *, schema=False, **config):
    """A recorded prompt that never fails, and an edit that fails where `slips(case, sample)`."""

    def answer(call):
        slipped = call.system == "New." and slips(int(call.user[1:]), call.body["seed"])
        if schema:
            return call.user if slipped else json.dumps({"about": call.user})
        return "No." if slipped else call.user

    server.answer = answer
    project.set_up(server, cases, **config)
    project.write_all({SYSTEM: "Old.", "prompt/v1/model.yaml": "seed: 0"})
    if schema:
        project.write("prompt/v1/schema.json", {"type": "object"})
    assert project.run("record").code == 0
    project.save().write(SYSTEM, "New.")
    server.take()
    return project


def one_in(size):
    """No case fails twice in its first samples, so none regresses on its own."""
    return lambda number, sample: (number + sample) % size == 0 and not 0 < sample < 100


def at_first_only(number, sample):
    return number < 3 and sample == 0

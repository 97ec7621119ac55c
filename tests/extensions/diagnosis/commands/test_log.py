"""`promptreg log`."""

import tracemalloc

import pytest

from tests.support.project import RECORDINGS, SYSTEM


def test_log_reads_scores_from_recordings_alone(shop, server):
    for prompt, subject in (("IGNORE refunds", "first"), ("Good.", "second")):
        shop.write(SYSTEM, prompt)
        shop.run("record")
        shop.save(subject).write("README.md", subject)
        shop.save("unrelated")
    shop.write(SYSTEM, "Unrecorded.")
    shop.save("third").check()
    server.take()
    points = [(each["subject"], each["score"]) for each in shop.json("log")["points"]]
    assert points == [("third", None), ("second", 1), ("first", 2 / 3)]
    assert not server.calls
    assert shop.run("log").says("v1 2/3 67% first")
    assert shop.run("log").says("3 unrecorded")
    assert shop.run("log", "--format", "html").output.count("<circle") == 2


def peak_bytes(project, commits):
    tracemalloc.start()
    try:
        project.run("log", "-n", commits)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("prompt", ["Be helpful.\n", "Unrecorded.\n"])
def test_log_holds_one_commit_at_a_time(shop, server, prompt):
    server.answer = lambda call: f"MARK {call.user} " + "x" * 200_000
    shop.run("record")
    recorded = shop.read(RECORDINGS)
    shop.write(SYSTEM, prompt)
    for number in range(10):
        shop.write(RECORDINGS, recorded.replace("MARK", str(number)))
        shop.save()
    assert peak_bytes(shop, 10) < 2 * peak_bytes(shop, 1)

"""`promptreg log`."""

from tests.support.project import SYSTEM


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

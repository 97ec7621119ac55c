"""`promptreg show`."""

from tests.support.project import SYSTEM


def test_show_says_where_the_reply_is_or_why_there_is_none(shop, server):
    assert shop.run("show", "refunds").says("new since HEAD")
    shop.save().check()
    ran = shop.run("show", "refunds")
    for said in (
        "system: Be helpful.",
        "user: refunds",
        "in the cache",
        "About refunds.",
        'PASS contains ["refunds"]',
    ):
        assert ran.says(said), ran.output
    shop.run("record")
    assert shop.run("show", "refunds").says("recorded in tests/recordings/v1.jsonl")
    shop.write(SYSTEM, "New.")
    assert shop.run("show", "refunds").says("system.md changed since HEAD")
    assert len(server.calls) == 3 * 5

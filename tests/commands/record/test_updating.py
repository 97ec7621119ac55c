"""Which lines `promptreg record` keeps, replaces and drops."""

from tests.support.project import CASES, RECORDINGS, SYSTEM, case
from tests.support.recordings import cases_in
from tests.support.server import failure, shop_bot


def test_filtered_record_leaves_other_lines_and_a_whole_one_drops_stale_ones(shop, server):
    shop.run("record")
    server.answer = lambda call: f"Fresh {call.user}."
    shop.write(CASES, [case("refunds"), case("shipping")])
    shop.run("record", "--case", "refunds", "--refresh")
    assert cases_in(shop) == ["refunds", "returns", "shipping"]
    assert "Fresh refunds" in shop.read(RECORDINGS)
    assert "About shipping" in shop.read(RECORDINGS)
    shop.run("record")
    assert cases_in(shop) == ["refunds", "shipping"]
    shop.save().write(SYSTEM, "IGNORE shipping")
    server.answer = shop_bot
    assert shop.changed().case("shipping")["change"] == "regressed"
    shop.git("reset", "-q", "--hard")
    (shop.path / RECORDINGS).unlink()
    assert shop.save().check("--offline").case("refunds")["reply"] == "Fresh refunds."


def test_record_keeps_old_lines_of_a_case_it_could_not_ask(shop, server):
    shop.run("record")
    server.answer = lambda call: failure(400) if call.user == "returns" else "New."
    assert shop.run("record", "--refresh").code == 3
    assert "About returns" in shop.read(RECORDINGS)
    assert "New." in shop.read(RECORDINGS)


def test_renamed_version_takes_its_replies_along(shop, server):
    shop.run("record")
    clone = shop.save().clone("other")
    clone.git("mv", "prompt/v1", "prompt/v2")
    assert clone.run("record", "--offline").code == 0
    assert [each.name for each in clone.path.glob("tests/recordings/*")] == ["v2.jsonl"]

"""What `record` says that it did."""

from tests.support.project import RECORDINGS


def test_a_count_of_samples_is_not_called_a_reply(shop):
    assert shop.run("record").says("3 replies, 3 added, 0 dropped")
    assert shop.read(RECORDINGS).count('"role": "steadiness"') == 3


def test_the_number_of_calls_ends_its_sentence(shop):
    assert shop.run("record").says("15 calls. Commit the recordings")
    assert shop.run("record").stdout.endswith("0 calls.\n")

"""The tokens that an application's call is counted with."""

import pytest

from tests.extensions.apps.unit.exchanges import BODIES, MESSAGES, read


@pytest.mark.parametrize(
    ("written", "reused", "total"), [(200, 3000, 3210), (None, 3000, 3010), (200, -1, 210)]
)
def test_anthropics_cached_tokens_are_input_too(written, reused, total):
    cached = {"cache_creation_input_tokens": written, "cache_read_input_tokens": reused}
    relay = read(MESSAGES, BODIES[MESSAGES]).request.relay
    usage = relay.read_usage({"usage": {"input_tokens": 10, "output_tokens": 5, **cached}})
    assert (usage.input_tokens, usage.output_tokens) == (total, 5)

"""Random team histories for ten minutes. SEED sets the first seed, and MINUTES the time."""

import os
import random
import shutil
import time
from collections import Counter

from tests.support.histories.history import STEPS, play
from tests.support.server import shop_bot


def test_many_random_histories_keep_the_gates_promises(tmp_path, server):
    # No two replies are alike, so the clones' caches contradict each other's recordings.
    server.answer = lambda call: f"{shop_bot(call)} {''.join(random.choices('qxz', k=12))}"
    seed = int(os.environ.get("SEED") or random.randrange(1_000_000))
    end = time.monotonic() + 60 * float(os.environ.get("MINUTES") or 10)
    counts, failures = Counter(), []
    while not (counts or failures) or time.monotonic() < end:
        try:
            counts += play(seed, 2 * STEPS.total(), tmp_path / str(seed), server)
            shutil.rmtree(tmp_path / str(seed))
        except AssertionError as error:
            print(error, *error.__notes__, sep="\n", flush=True)
            failures.append(seed)
        server.take()
        seed += 1
    print(*(f"{count:6} {name}" for name, count in counts.most_common()), sep="\n")
    assert failures == []

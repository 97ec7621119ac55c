"""A prompt's change as edits that can be applied apart."""

import random

from promptreg.diagnose.edits import Difference
from promptreg.suite.findings import Source
from promptreg.suite.settings import Settings
from promptreg.suite.templates import Template
from promptreg.suite.versions import Version


def test_all_edits_give_the_target_and_none_the_base():
    rng = random.Random(7)
    pieces = [
        "a\n",
        "b\n",
        "\n",
        "c",
        "A long sentence that goes on and on for quite a while. " * 3,
        "{{x}}\n",
    ]

    def version():
        system, user = ("".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(2))
        templates = [
            Template(text, "double", Source("f", text)) if text.strip() else None
            for text in (system, user)
        ]
        return Version("p", "v1", "v1", Settings({}, {}), *templates)

    for _ in range(500):
        base, target = version(), version()
        difference = Difference(base, target)
        assert difference.mixture(()) == base
        assert difference.mixture(range(len(difference.edits))) == target

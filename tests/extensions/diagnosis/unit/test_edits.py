"""A prompt's change as edits that can be applied apart."""

import random

from promptreg.extensions.diagnosis.edits import Difference
from promptreg.parsing.findings import Source
from promptreg.prompts.prompt_template import MessageTemplate
from promptreg.prompts.templates.template import Template
from promptreg.prompts.version import PromptVersion
from promptreg.replies.settings import Settings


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
        texts = {
            role: "".join(rng.choices(pieces, k=rng.randrange(6))) for role in ("system", "user")
        }
        messages = tuple(
            MessageTemplate(f"{role}.md", role, Template(text, "double", Source("f", text)))
            for role, text in texts.items()
            if text.strip()
        )
        return PromptVersion(Settings({}, {}), messages, prompt="p", name="v1", path="v1")

    for _ in range(500):
        base, target = version(), version()
        difference = Difference(base, target)
        assert difference.mixture(()) == base
        assert difference.mixture(range(len(difference.edits))) == target


def test_an_edit_in_a_long_line_is_its_sentence_abbreviations_and_all():
    def version(sentence):
        text = "Keep every answer short and kind. " * 4 + sentence + " Sign with your name.\n"
        message = MessageTemplate(
            "system.md", "system", Template(text, "double", Source("f", text))
        )
        return PromptVersion(Settings({}, {}), (message,), prompt="p", name="v1", path="v1")

    before, after = (f"Name a carrier, e.g. {each}." for each in ("DHL", "UPS"))
    (edit,) = Difference(version(before), version(after)).edits
    assert (edit.before.strip(), edit.after.strip()) == (before, after)

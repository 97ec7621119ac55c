"""What is known about models."""

import re

from promptreg.replies.providers import DEFAULT_MODEL, shutdown_date
from tests.support.project import ROOT


def test_the_default_model_has_no_shutdown_date():
    assert shutdown_date("openai", "gpt-4o-mini").isoformat() == "2027-01-14"
    assert shutdown_date("openai", DEFAULT_MODEL) is None


def test_nothing_that_users_read_or_copy_names_a_model_with_a_shutdown_date():
    patterns = ("README.md", "docs/*.md", "examples/**/*.*", "schemas/*", "promptreg/**/*.py")
    named = {
        (str(path.relative_to(ROOT)), word)
        for pattern in patterns
        for path in ROOT.glob(pattern)
        if path.is_file() and path.name not in ("providers.py", "measurements.md")
        for word in re.findall(r"\b(?:gpt-|o\d)(?:[\w.-]*\w)?", path.read_text(errors="replace"))
        if shutdown_date("openai", word)
    }
    assert named == {
        ("docs/rules.md", "gpt-3.5-turbo"),  # the example of a retired model
        # These two describe what Prompty's runtime does to a family of models.
        ("docs/prompt-files.md", "gpt-5"),
        ("promptreg/extensions/sources/prompt_files/prompty_model.py", "gpt-5"),
    }

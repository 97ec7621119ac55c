"""What is known about models."""

from promptreg.replies.models import DEFAULT_MODEL, shutdown_date


def test_the_default_model_has_no_shutdown_date():
    assert shutdown_date("openai", "gpt-4o-mini").isoformat() == "2027-01-14"
    assert shutdown_date("openai", DEFAULT_MODEL) is None

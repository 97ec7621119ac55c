"""Reply to outcome."""

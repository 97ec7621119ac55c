"""Request to reply: key, recordings, cache, provider, budget. All network is here."""

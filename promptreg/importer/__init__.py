"""Converts a promptfoo configuration into prompts, cases and settings."""

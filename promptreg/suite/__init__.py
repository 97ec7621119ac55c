"""Snapshot to typed prompts, cases and configuration, each knowing its file and line."""

"""Keeps replies on disk. Start at recordings.py for those in git, and cache.py for a clone's own.

ownership.py decides which recorded lines stay, recordings_layout.py where each one goes, and
recordings_file.py writes the file. docs/stored-formats.md describes the formats.
"""

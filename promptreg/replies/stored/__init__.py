"""Replies on the disk. Start at recordings.py for those in git, and cache.py for a clone's own."""

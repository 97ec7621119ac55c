"""Takes a case to its samples and its outcome. Start at runner.py."""

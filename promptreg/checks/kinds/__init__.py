"""The kinds of check, with one module for each family. Start at `text.py`."""

"""Loads the configuration and the cases. Start at `loading.py`."""

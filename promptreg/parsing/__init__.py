"""Reads YAML, JSON and CSV as typed values with their places. Start at `field_types.py`."""

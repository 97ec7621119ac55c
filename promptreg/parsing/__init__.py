"""Reads YAML, JSON and CSV as typed values, each with its place for a message to point at.

Start at `field_types.py`, whose types declare the file formats. `reader.py` opens a project's files
and collects their faults, and `findings.py` says what a place and a fault are.
"""

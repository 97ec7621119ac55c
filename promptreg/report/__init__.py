"""Turns a result into a report. Start at text.py, which writes the terminal's.

The other formats are json/, markdown/, html/, junit.py and github.py. They share their wording in
phrases.py, and keep outside text as text with escaping.py. To add a format, write `render(result)`
and name it in `GATE_FORMATS` in cli/output.py, and in `_BY_EXTENSION` there if it has a file
ending.
"""

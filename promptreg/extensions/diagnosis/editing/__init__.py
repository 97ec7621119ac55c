"""Edits cases for `accept`, and leaves every other byte alone. Start at accepting.py.

new_values.py works out the values, and case_file.py makes the edit, through changes.py and the
editor for YAML, JSON or tables. proof.py loads the result, to prove that nothing else changed.
"""

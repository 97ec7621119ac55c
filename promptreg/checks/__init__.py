"""Grades what a model said. Start at `case.py`, which defines a case, a check and a kind of check.

`grading.py` applies a case's checks to a transcript, `syntax.py` reads a check as it is written,
and `table.py` lists the kinds. `kinds/__init__.py` says how to add one.
"""

"""Grades a transcript. `case.py` defines a check, `table.py` lists the kinds, and `grading.py`
applies them.
"""

"""Reads a prompt out of Python code, which is parsed and never run. Start at extract.py.

expressions.py works out a value, with a module for each kind of expression, and names.py, scopes.py
and flow.py say what a name stands for. What is not certain is refused. This reader gets fixes, and
no new syntax.
"""

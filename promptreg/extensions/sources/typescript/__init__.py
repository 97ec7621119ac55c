"""Reads a prompt out of TypeScript or JavaScript, which is parsed and never run.

Start at extract.py. expressions.py works out a value, and names.py, scopes.py and imports.py say
what a name stands for. What is not certain is refused. This reader gets fixes, and no new syntax.
"""

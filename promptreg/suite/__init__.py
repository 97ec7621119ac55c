"""Loads the configuration and the cases, and joins them with the prompts in a `Suite`.

Start at `loading.py`. `config.py` and `case_format.py` declare every key that a user can write,
`fixtures.py` finds the case files, and `case_files.py` reads one.
"""

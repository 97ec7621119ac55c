"""`promptreg import`, which converts a promptfoo configuration. Start at config.py.

prompts.py, providers.py, tests.py and assertions.py each convert their part, and javascript/
converts assertions that are code. sources.py keeps the list of what could not be converted.
"""

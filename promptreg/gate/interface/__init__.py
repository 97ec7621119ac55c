"""How a change alters what a prompt's callers rely on: its variables, reply schema and tools.

`schemas.py` compares two JSON Schemas, which `shapes.py` first reads into a form that does not
depend on how they are spelled.
"""

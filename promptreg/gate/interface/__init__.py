"""How a change alters what a prompt's callers rely on: its variables, reply schema and tools.

Start at `review.py`, which says what blocks. `versions.py` compares two versions, and `schemas.py`
two JSON Schemas, which `shapes.py` first reads into a form that does not depend on their spelling.
`witness.py` tries replies against the conditions that shapes leave out.
"""

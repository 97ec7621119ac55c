"""Keeps the recordings up to date. Start at sync.py for the hooks, or record.py for `record`.

Both write a version's file through rewriting.py. staging.py adds it to the commit that is being
made, and own_calls.py checks new lines against what the model really said.
"""

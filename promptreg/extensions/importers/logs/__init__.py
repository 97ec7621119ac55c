"""`promptreg add --from`, which turns logged model calls into cases.

Start at command.py, and then selection.py. lines.py reads a log, exchanges.py finds the calls in
it, matching.py recovers each one's variables, and drafts.py makes the case. sensitive.py finds what
should not be committed.
"""

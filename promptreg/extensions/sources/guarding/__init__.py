"""Says what no case guards: the texts that none sends, and the edits that none would notice.

Start at review.py, which the gate calls. tree.py gives Python and TypeScript one shape, module.py
indexes one file, and program.py follows names between files. sending.py finds the model calls,
tracing.py lists what may go into each, and edits.py compares two such lists. gaps.py covers what
was too large to follow. None of this works out a value, as the readers do.
"""

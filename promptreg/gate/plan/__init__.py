"""Works out which cases must run, without calling a model. Start at `plan` in plan.py.

It returns the pairs of pairs.py. renames.py finds each one's counterpart in the base, and
changes.py says whether the difference can alter an outcome.
"""

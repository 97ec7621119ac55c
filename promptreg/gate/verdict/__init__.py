"""Rules on the compared cases, in pure functions. Start at assess.py.

decision.py rules on one case, and suite_rules.py on all the cases of a version. result.py has the
types that reports read. To add a rule about a suite, write a function that takes a `WholeRun` and
yields `Remark`s, and list it in `SUITE_RULES` in suite_rules.py.
"""

"""Converts a `javascript` assertion into checks, without running it. Start at assertion.py.

statements.py and expressions.py work out what the code returns, as conditions (logic.py) made of
simple checks (facts.py). hazards.py adds what must hold for it not to throw. This converter gets
fixes, and no new syntax.
"""

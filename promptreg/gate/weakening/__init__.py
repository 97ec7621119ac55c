"""How a change weakens its own guard. Start with `weakenings` in `find.py`.

Every rule fails closed: what has changed counts, unless it is known to be neutral or stricter.
"""

"""Decides whether a change may pass. Start at `run_gate` in check.py, which takes each step.

prepare.py loads (project/) and lints, plan/ finds what must run, and compare/ runs it. verdict/
rules on the outcomes, recording/ updates the recordings, and decide.py makes the result. batches.py
is the gate for pytest, and two_versions.py the gate for `promptreg compare`.
"""

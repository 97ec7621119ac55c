"""Finds what is wrong with a suite without calling a model. Start at `linter.py`.

To add a rule, write a function that takes a `Suite` and yields each `Fault`, and give it a row in
`RULES` there. `scope.py` has the helpers that rules share. The rule also needs an entry in
docs/rules.md, and a finding and a near miss in tests/commands/lint/.
"""

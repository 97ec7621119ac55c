"""Makes cases from what a team already has. Start at command.py in each package.

promptfoo/ is `promptreg import`, logs/ is `promptreg add --from`, and tables/ is that with `--map`.
The core reaches them by their rows in extension_table.py.
"""

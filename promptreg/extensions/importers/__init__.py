"""Makes cases from what a team already has. Start at command.py in either package.

promptfoo/ is `promptreg import`, and logs/ is `promptreg add --from`. The core reaches them by
`COMMANDS` and `ADD_FROM` in extension_table.py, where another importer would get its row.
"""

"""The flags and entry points of the commands that study a project, a module for each.

Start at show.py. To add one, write a module with `configure(parser)` and `run(arguments)`, and give
it a row in `COMMANDS` in extension_table.py.
"""

"""The kinds of check, with one module for each family. Start at `text.py`.

To add a kind, write a function that grades a value, and put a `CheckKind` for it in its family's
`KINDS`. A new family also needs its name in `checks/table.py`. A row in `checks/locating.py` lets a
report mark the part of a reply that failed.
"""

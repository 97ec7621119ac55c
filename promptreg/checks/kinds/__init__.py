"""The kinds of check, with one module for each family. Start at `text.py`.

To add a kind, put a `CheckKind` in its family's `KINDS`, describe it in the manual, and run
`make schemas`. A new family also needs its name in `checks/table.py`. A row in `checks/locating.py`
lets a report mark the part of a reply that failed.
`text.py` compares literal text, and `measures.py` holds counts and lengths.
"""

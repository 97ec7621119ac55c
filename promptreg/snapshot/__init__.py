"""Paths and bytes of the index, a commit or the work tree. Start at `snapshot.py`.

`repository.py` lists and reads them, and `history.py` does all else with git. `hook_context.py`
says what started a hook. The early exit imports this file, so it holds no code.
"""

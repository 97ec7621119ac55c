"""The commands `hook`, `install` and `uninstall`. Start at `hook.py`, which git's scripts run.

`pushed_refs.py` reads what is being pushed. `hook_script.py` writes and reads a script's text, and
`hook_files.py` knows where scripts go. `husky.py` and `lefthook.py` know those runners.
"""

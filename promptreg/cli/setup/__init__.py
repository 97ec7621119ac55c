"""The commands that write a project's own files: `init` in init.py, and `add` in add.py.

Start at init.py. starter_files.py has what it writes, own_folders.py chooses other folders when the
usual ones are taken, and scaffold.py creates files without overwriting any.
"""

"""Prompts and their versions: what is read from a version folder, and the messages made from it.

Start at `version.py`, which says what cases are run on. `folder.py` reads the folders,
`prompt_template.py` makes a request's messages, and `templates/` fills in each text.
"""

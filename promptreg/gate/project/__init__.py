"""What a run loads: the target and the base, each with its suite and its recordings.

Start at scope.py, which says what is compared with what. loading.py turns that into a `Project`
(project.py) for each side, and options.py holds what the user asked for.
"""

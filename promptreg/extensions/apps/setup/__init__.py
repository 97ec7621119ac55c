"""`init --call`, `--run` and `--serve`, which set an application up by running it.

Start at command.py. trial.py runs an entry that is not yet written. masks.py, variables.py,
first_case.py, request_shape.py and reply_path.py each learn one thing from the runs.
"""

"""Takes a case to its samples and its outcome. Start at runner.py, and then case_outcome.py.

A `Job` (job.py) is run on a `Subject` (subject.py), and gives a `CaseRun` (case_run.py).
sampling.py, appeal_rule.py and pairs_rule.py say how many samples are needed, and what they decide.
To run cases on something new, give its `Starter` a row in `SUBJECTS` in extension_table.py.
"""

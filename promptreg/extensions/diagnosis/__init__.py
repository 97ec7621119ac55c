"""The commands that study a project or follow up a verdict. Start at a command in commands/.

Their work is done in blame.py, coverage.py, history.py (`log`, with past.py and regrading.py),
calibration.py, inspection.py (`show` and `try`), editing/ (`accept`), suggesting/ (`suggest`) and
models/ (`check --model`). text.py and html.py print the reports.
"""

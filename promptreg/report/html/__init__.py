"""The HTML report, which is one page that loads nothing. Start at gate.py.

case.py gathers what is shown of a case, from findings.py, runs.py and marks.py. diff.py marks the
edit, page.py fills in the files of templates/, and store.py and attachments.py hold long values
and images.
"""

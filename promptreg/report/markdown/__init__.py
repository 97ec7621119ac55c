"""The Markdown summary for a pull request or a job. Start at summary.py.

cases.py groups the cases, sections.py fits them into one comment, and blocks.py quotes outside
text.
"""

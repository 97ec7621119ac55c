"""`promptreg suggest`. Start at suggest.py, which proves each draft against its instruction.

drafter.py asks a model for drafts, vetting.py makes a case of one or drops it, and case_file.py
writes the cases that were kept.
"""

"""`check --model`, which runs the suite on other models. Start at check.py.

candidates.py reads the models, planning.py pairs each with the present one, and running.py runs
them. command.py is the command line's way in, and table.py lays out the result.
"""

"""Runs the planned cases on the target and the base. Start at `compare` in compare.py.

compare_case.py runs one case as far as its ruling needs, and across.py looks for a fall that no
single case shows. The rules that judge these runs are in gate/verdict/.
"""

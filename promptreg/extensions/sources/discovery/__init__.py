"""Finds what looks like a prompt in a repository, for `discover` and `init`.

Start at finding.py. scan.py goes through the files, texts.py finds the texts in code, and
likelihood.py weighs them. calls.py reads the requests, from the same tree in either language,
senders.py says which prompts each sends, and proposal.py makes the `sources` that `init` writes.
"""

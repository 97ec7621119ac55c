"""Finds what looks like a prompt in a repository, for `discover` and `init`.

Start at finding.py. scan.py goes through the files, python_facts.py and typescript_facts.py look
into code, and likelihood.py weighs what they find. calls.py reads the requests in either language,
senders.py says which prompts each sends, and proposal.py makes the `sources` that `init` writes.
"""

"""Makes live calls. Start at scheduler.py, which decides what is sent and when.

client.py makes one call, through transport.py, and reading.py says what came of it. access.py
decides where a call goes and with which key, and budget.py whether the run can afford it.
"""

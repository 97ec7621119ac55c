"""Live calls. Start at scheduler.py, which decides what is sent and when.

client.py makes one call, through transport.py, and reading.py says what came of it.
"""

"""All that an application sends and receives. Start at proxy.py.

The proxy takes a worker's connections by its door (doors.py), and ends TLS with authority.py. A
model's call then goes to ../protocols/. Any other request is read by fetches.py and answered by
web.py. credentials.py keeps credentials out of all that is stored.
"""

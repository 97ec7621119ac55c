"""Gets a request its reply. Start at replies.py.

apis/ reads and writes each API's payloads, stored/ holds the recordings and the cache, and live/
makes the calls. To add a provider, give it a row in `PROVIDERS`, in providers.py.
"""

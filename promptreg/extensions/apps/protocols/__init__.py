"""The APIs that an application may speak to the proxy. Start at exchange.py.

routing.py finds a request's API, and keyed.py and ids.py keep its key stable. To add an API, write
an `Api` (api.py) as openai_chat.py does, and give its path a row in `_POSTS` in routing.py.
"""

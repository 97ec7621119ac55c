"""The APIs that an application may speak to the proxy. Start at exchange.py.

routing.py finds a request's API, keyed.py and ids.py keep its key stable, and stored.py converts
its reply. To add an API, write an `Api` (api.py) as openai_chat.py does, and give its path a row in
`_POSTS` in routing.py.
"""

"""Readers of the payloads that applications and logs hold, and that no prompt is sent or given.

messages.py reads a conversation in any API's spelling. The other modules add what is special to
one API. Replies of OpenAI's APIs are read in replies/apis.
"""

"""Readers of the payloads that applications and logs hold, and that no prompt is sent or given.

messages.py reads a conversation in any API's spelling, and anthropic.py adds what is special to
that API. Replies of OpenAI's APIs are read in replies/apis.
"""

"""How OpenAI's chat, Responses and embeddings APIs spell a request, a reply and an error.

Each API has one reader of replies, which serves prompts, applications and logs alike. Start at
table.py. To add an API, write its `ApiFormat`, as chat.py does, and give it a row there.
"""

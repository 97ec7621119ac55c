sources:
  desk:
    system: app/prompts.py:SYSTEM
    user: app/prompts.py:user_message
    settings:
      model: {from: "app/desk.py:MODEL"}
      base_url: http://127.0.0.1:8089/v1
      temperature: 0
      max_tokens: 40
# The local server answers one request at a time.
concurrency: 1
timeout: 120

model: bot
base_url: http://127.0.0.1:38985/v1
seed: 0

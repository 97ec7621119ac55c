model: smollm2-360M
base_url: http://127.0.0.1:8089/v1
temperature: 0
seed: 42
max_tokens: 80
structured_output: strict

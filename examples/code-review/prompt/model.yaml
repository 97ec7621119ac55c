model: gpt-6-luna
structured_output: strict

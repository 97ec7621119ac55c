model: gpt-4o
temperature: 0
structured_output: strict

api: responses
structured_output: strict

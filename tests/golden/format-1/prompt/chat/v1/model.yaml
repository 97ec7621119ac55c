api: chat
structured_output: strict

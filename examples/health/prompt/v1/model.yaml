model: gpt-6-luna

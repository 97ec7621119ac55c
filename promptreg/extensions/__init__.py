"""What promptreg does beyond prompt folders, lint, the cache and the gate.

sources/ reads prompts out of an application, apps/ runs one, importers/ makes cases from promptfoo
and logs, and diagnosis/ explains results. apis/ serves apps/ and importers/. To add an extension,
give its commands or its section of promptreg.yaml a row in extension_table.py, and give it one in
`MAY_USE` in scripts/check_layout.py.
"""

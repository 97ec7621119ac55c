"""Reads prompts where the application keeps them, as `sources` in promptreg.yaml declares.

Start at declared.py. references.py hands each reference to python/, typescript/, data_key.py or
whole_file.py, and prompt_files/ reads files that bring their own messages. styles/ has the template
languages, and discovery/ looks for prompts. The core comes in by the rows of extension_table.py.
"""

"""The template languages that a source may use: `format`, Jinja, Mustache and Handlebars.

Start at format_strings.py. To add one, write a module with a `STYLE`, and give it a row in `STYLES`
in extension_table.py.
"""

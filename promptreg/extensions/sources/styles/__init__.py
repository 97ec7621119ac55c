"""The template languages that a source may use: `format`, Jinja, Mustache and Handlebars.

Start at format_strings.py. To add one, write a module with a `STYLE`, give it a row in `STYLES` in
extension_table.py, and add its name to `TEMPLATE_STYLES` in replies/settings.py.
"""

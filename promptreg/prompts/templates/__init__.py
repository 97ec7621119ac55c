"""Fills a text's placeholders, within limits on work and size. Start at `template.py`.

To add a style, define a `Style`, as `placeholders.py` does, and give it a row in `STYLES`. Styles
that need a library are extensions, and have their rows in `extension_table.py`.
"""

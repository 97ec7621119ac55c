"""Reads files that bring their own messages and settings: Prompty, Dotprompt and GitHub Models.

Start at table.py, which picks the reader by a file's ending. To add a format, write a module with
`read(source, overrides, reader)`, and give its ending a row in `FORMATS` there.
"""

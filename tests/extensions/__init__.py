"""A folder for each extension, with its own `commands` and `unit`."""

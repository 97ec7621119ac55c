"""Tests through real git and the loopback server: a file or a folder for each command."""

"""Tests that need no git and no server: a folder for each package of the core."""

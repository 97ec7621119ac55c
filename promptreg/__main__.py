"""Runs the command line, for `python -m promptreg`."""

from promptreg.cli import main

raise SystemExit(main())

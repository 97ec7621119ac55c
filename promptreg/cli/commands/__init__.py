"""The commands `check`, `lint`, `record`, `compare`, `cache`, `schema` and `demo`.

Start at check.py. Each module has `configure(parser)`, which adds its flags, and `run(arguments)`,
which returns the exit code. A new one also needs a row in `COMMANDS` in cli/dispatch.py.
To load the suite, call `prepare` in gate/prepare.py. Lint errors do not raise, so if it has
`stopped`, report them.
"""

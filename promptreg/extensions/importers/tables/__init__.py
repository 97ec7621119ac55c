"""`promptreg add --from TABLE --map KEY=COLUMN`. Start at command.py."""

"""What is affected, run it, compare, decide."""

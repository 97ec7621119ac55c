"""Suite to findings."""
